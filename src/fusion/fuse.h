#pragma once

#include <vector>

#include "fusion/rewrites.h"
#include "graph/graph.h"

namespace graphc {

/// What runs as one step of a plan.
struct Unit {
  enum class Kind : uint8_t { kernel, interpreted, step };

  Kind kind = Kind::step;
  /// Primitives, each after its operands; or the one node of a step.
  std::vector<NodeId> members;
  std::vector<NodeId> outputs;  ///< The primitives that others read.
  int32_t subgraph = -1;        ///< For a kernel.
  bool is_setup = false;
};

struct FusedGraph {
  Graph graph;
  std::vector<std::vector<Unit>> units;  ///< By block, in the order of running.
  RewriteNotes notes;
  int32_t subgraph_count = 0;
};

FusedGraph fuse(Graph graph, const FusionOptions& options);

/// Fuses and rewrites nothing: all primitives are interpreted.
FusedGraph leave_unfused(Graph graph);

}  // namespace graphc
