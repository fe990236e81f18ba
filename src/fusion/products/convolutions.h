#pragma once

#include "fusion/fusion_options.h"
#include "fusion/live_order.h"

namespace graphc {

/// Replaces each convolution that no filter leaves out by products whose operands are read through
/// windows, and says whether there was one. Nothing is unfolded in memory.
bool generate_convolutions(Graph& graph, const LiveOrder& order, const FusionOptions& options);

}  // namespace graphc
