#pragma once

#include "fusion/fuse.h"
#include "fusion/live_order.h"

namespace graphc {

/// Under a half precision, rounds the float32 tensors that go from kernel to kernel, where that is
/// safe. It comes last, because only the finished groups say which values reach memory.
void narrow_stored_values(FusedGraph& fused, const LiveOrder& order, const FusionOptions& options);

}  // namespace graphc
