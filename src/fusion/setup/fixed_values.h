#pragma once

#include <vector>

#include "fusion/regions.h"

namespace graphc {

/// The values that are the same in every run, because they follow from constants and from
/// parameters that the program never updates. Setup steps compute some of them once.
struct FixedValues {
  /// By node: it is fixed, and keeping it would not take much more memory than its sources do.
  std::vector<bool> is_affordable;
  /// Those that runs read, and that took some work to compute.
  std::vector<NodeId> prepared;
};

FixedValues find_fixed_values(const Graph& graph, const LiveOrder& order, const Regions& regions);

/// By node: whether it is a parameter that the program never updates.
std::vector<bool> find_constant_parameters(const Graph& graph);

/// By node: whether it is one of `values`, or one of them is computed from it.
std::vector<bool> with_ancestors(const Graph& graph, const LiveOrder& order,
                                 const std::vector<NodeId>& values);

}  // namespace graphc
