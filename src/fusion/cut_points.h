#pragma once

#include <vector>

#include "fusion/fusion_options.h"
#include "fusion/regions.h"

namespace graphc {

/// By node: why the value is computed once and for itself, or nullptr if it is computed again
/// wherever it is read, at whatever index is wanted. A cut value need not reach memory: grouping
/// may still put it in one kernel with its users.
using CutPoints = std::vector<const char*>;

/// The `prepared` values, which setup steps compute, are among them.
CutPoints choose_cut_points(const Graph& graph, const LiveOrder& order, const Regions& regions,
                            const std::vector<NodeId>& prepared, const FusionOptions& options);

}  // namespace graphc
