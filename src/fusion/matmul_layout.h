#pragma once

#include <unordered_map>

#include "fusion/live_order.h"
#include "kernel/gemm.h"

namespace graphc {

/// Turns each `matmul` into one cuBLAS call, and returns the calls by node. Afterwards a matmul's
/// operands are the buffers A and B of its call, and its shape is that of the buffer C. Its dims
/// are the call's arguments, so that it waits for whatever binds their symbols.
///
/// With `absorb_layouts`, transposes and slices on either side become strides wherever one call
/// can express them. Broadcasts over the batch always do.
std::unordered_map<NodeId, Gemm> lay_out_matmuls(Graph& graph, const LiveOrder& order,
                                                 bool absorb_layouts);

}  // namespace graphc
