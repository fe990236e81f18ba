#pragma once

#include "fusion/live_order.h"

namespace graphc {

/// Rewrites each reduction that has too few results to fill the GPU as two: one over many pieces,
/// and a small one that combines them in a fixed order. A reduction whose result is spread back
/// over its input, as in a softmax, stays whole, so that both can share one kernel.
void split_reductions(Graph& graph, const LiveOrder& order);

}  // namespace graphc
