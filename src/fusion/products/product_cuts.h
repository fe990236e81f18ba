#pragma once

#include <vector>

#include "fusion/live_order.h"

// Where values are cut on either side of a product.
namespace graphc {

/// The values that must be in memory for the products to read. A product reads through any chain
/// of views, windows and zero padding. It computes more only where that is little, and is done
/// once for each element.
std::vector<NodeId> stored_operands(const Graph& graph, const LiveOrder& order);

/// By node: whether it is on the way from an attention's first product to its softmax. Such a value
/// lives in that kernel's registers, and is never cut.
std::vector<bool> find_scores(const Graph& graph, const LiveOrder& order);

/// The last values that each product's kernel can compute from its sums, before something reads
/// them at other positions or for a second time. `shared` and `is_cut` are by node.
std::vector<NodeId> epilogue_ends(const Graph& graph, const LiveOrder& order,
                                  const std::vector<bool>& shared, const std::vector<bool>& is_cut);

}  // namespace graphc
