#pragma once

#include <vector>

#include "fusion/live_order.h"

namespace graphc {

/// By node: whether all that becomes of it, element by element, is indices or angles. Rounding such
/// a value can change the result wholly, so no precision rounds a product that gives one.
std::vector<bool> find_exact_values(const Graph& graph, const LiveOrder& order);

}  // namespace graphc
