#pragma once

#include "fusion/live_order.h"

namespace graphc {

/// Gives steps and outputs a literal in place of a small constant or an empty tensor, which would
/// otherwise take a launch to fill. Kernels keep the constant, which costs them no read.
bool store_small_constants(Graph& graph, const LiveOrder& order);

}  // namespace graphc
