#pragma once

#include "fusion/live_order.h"
#include "kernel/target.h"

namespace graphc {

/// Cuts the few long rows of a softmax or a norm into pieces, so that they fill the GPU. One kernel
/// then takes all statistics of each piece, a small one combines them, and a third applies them.
bool split_reduction_chains(Graph& graph, const LiveOrder& order, const GpuTarget& target);

}  // namespace graphc
