#pragma once

#include <vector>

#include "fusion/live_order.h"
#include "kernel/target.h"

namespace graphc {

/// For each node, whether a broadcast repeats it or something computed from it in place.
std::vector<bool> find_spread_nodes(const Graph& graph, const LiveOrder& order);

/// Rewrites each reduction that has too few results to fill the GPU as two: one over many pieces,
/// and a small one that combines them in a fixed order. A reduction whose result is spread back
/// over its input, as in a softmax, is left to split_reduction_chains.
bool split_reductions(Graph& graph, const LiveOrder& order, const GpuTarget& target);

}  // namespace graphc
