#pragma once

#include <optional>
#include <vector>

#include "fusion/fusion_options.h"
#include "fusion/live_order.h"

namespace graphc {

/// The 16-bit type that the precision stores tensors in, if it has one.
std::optional<DType> half_type_of(Precision precision);

/// Whether the node belongs to an op that the precision does not apply to.
bool keeps_float32(const Node& node, const FusionOptions& options);

/// What a half precision may round. All are by node, and hold before and after products are made.
struct HalfSafety {
  /// A matrix product or a convolution whose operands are 16-bit, or may be.
  std::vector<bool> is_rounded_product;
  /// It leads to such a product, and to nothing that magnifies its error on the way to any other.
  std::vector<bool> tolerates_rounding;
  /// A float32 tensor between such products, which every reader may get in 16 bits.
  std::vector<bool> may_be_stored_narrow;
  /// It leaves its block or a step reads it, so it is in memory as it is declared.
  std::vector<bool> is_pinned;
};

HalfSafety find_half_safety(const Graph& graph, const LiveOrder& order,
                            const FusionOptions& options);

}  // namespace graphc
