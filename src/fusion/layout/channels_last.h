#pragma once

#include "fusion/fusion_options.h"
#include "fusion/live_order.h"

namespace graphc {

/// Tensor cores fetch a convolution's operands in runs along the channels. This gives such
/// convolutions their channels last, and computes what lies between them in that layout too. A
/// value that was moved becomes a transpose of its twin, so any other reader is still right.
bool choose_channels_last(Graph& graph, const LiveOrder& order, const FusionOptions& options);

}  // namespace graphc
