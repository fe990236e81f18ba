#pragma once

#include <vector>

#include "fusion/fusion_options.h"
#include "fusion/live_order.h"

namespace graphc {

/// Under a half precision, gives float32 matrix products, convolutions and embeddings 16-bit
/// operands and results. `widenings` gets the casts that give the products in float32 again.
bool round_products(Graph& graph, const LiveOrder& order, const FusionOptions& options,
                    std::vector<NodeId>& widenings);

/// A generated product has its sums in float32, so what reads those casts gets the sums unrounded.
bool keep_sums_wide(Graph& graph, const LiveOrder& order, const std::vector<NodeId>& widenings);

/// Under TF32, lets the generated float32 products round their operands to it.
bool allow_tf32(Graph& graph, const LiveOrder& order, const FusionOptions& options);

}  // namespace graphc
