#pragma once

#include "fusion/live_order.h"
#include "launch/gemm.h"

namespace graphc {

/// Replaces each `matmul` by a `gemm`, and says whether there was one.
///
/// With `absorb_layouts`, transposes and slices on either side become strides wherever one call
/// can express them. Broadcasts over the batch always do.
bool lay_out_matmuls(Graph& graph, const LiveOrder& order, bool absorb_layouts);

/// The call that a `gemm` node stands for.
Gemm gemm_of(const Node& node);

}  // namespace graphc
