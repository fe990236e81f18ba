#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "fusion/fusion_options.h"
#include "graph/graph.h"
#include "kernel/gemm.h"

namespace graphc {

/// What runs as one step of a plan.
struct Unit {
  enum class Kind : uint8_t { kernel, interpreted, step };

  Kind kind = Kind::step;
  /// Primitives, each after its operands; or the one node of a step.
  std::vector<NodeId> members;
  std::vector<NodeId> outputs;  ///< The primitives that others read.
  int32_t subgraph = -1;        ///< For a kernel.
};

struct Refusal {
  NodeId producer = no_node;
  NodeId consumer = no_node;
  std::string reason;
};

struct FusedGraph {
  Graph graph;
  std::vector<std::vector<Unit>> units;  ///< By block, in the order of running.
  std::unordered_map<NodeId, Gemm> gemms;
  std::vector<Refusal> refusals;
  int32_t subgraph_count = 0;
};

FusedGraph fuse(Graph graph, const FusionOptions& options);

/// Fuses and rewrites nothing: all primitives are interpreted.
FusedGraph leave_unfused(Graph graph);

}  // namespace graphc
