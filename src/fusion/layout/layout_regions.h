#pragma once

#include <vector>

#include "fusion/live_order.h"

namespace graphc {

/// Whether the primitive can be computed with its axes in any order.
bool suits_any_layout(Prim prim);

/// By node: whether such primitives connect it with a reader that wants channels last. That is one
/// of `convolutions`, or a transpose that moves the channels there. The result of any other
/// convolution is best written as it is declared.
std::vector<bool> find_channels_last_regions(const Graph& graph, const LiveOrder& order,
                                             const std::vector<bool>& convolutions);

}  // namespace graphc
