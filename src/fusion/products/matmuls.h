#pragma once

#include "fusion/fusion_options.h"
#include "fusion/live_order.h"

namespace graphc {

/// Replaces each `matmul` that no filter leaves out by a `product`, and says whether there was one.
/// A batch that one operand shares becomes more rows or columns, and a product writes the
/// transposed result that is all that anyone reads of it.
bool generate_matmuls(Graph& graph, const LiveOrder& order, const FusionOptions& options);

}  // namespace graphc
