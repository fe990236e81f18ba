#pragma once

#include <string>
#include <vector>

#include "fusion/fusion_options.h"
#include "graph/function.h"
#include "graph/graph.h"
#include "plan/plan.h"

namespace graphc {

/// A group as the graph had it before it became a key, so that a check need not trust the key.
struct OriginalGroup {
  Function function;  ///< In the plan's symbols.
  std::vector<BufferId> inputs;
  std::vector<BufferId> outputs;
  std::vector<int32_t> product_ops;  ///< Indices into Plan::ops of those whose products it has.
};

/// Why an op's result goes through memory to another kernel.
struct RefusedMerge {
  int32_t producer_op = -1;  ///< Indices into Plan::ops.
  int32_t consumer_op = -1;
  std::string reason;
};

struct BuiltPlan {
  Plan plan;  ///< With no architectures and no compiled kernels yet.
  /// One for each `kernel` step, in the order of the steps, with a step's blocks at its place.
  std::vector<OriginalGroup> originals;
  std::vector<RefusedMerge> refused_merges;
};

/// Fuses the graph and lays it out as steps.
BuiltPlan build_plan(Graph graph, const FusionOptions& options);

/// A plan with no kernels and no rewriting: the reference evaluator runs every primitive.
Plan build_reference_plan(Graph graph);

}  // namespace graphc
