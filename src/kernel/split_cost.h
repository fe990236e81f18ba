#pragma once

#include <optional>

#include "kernel/product_cost.h"

// Whether it pays to cut a product's sums into pieces, which a second launch then adds up.
namespace graphc {

/// Into how many pieces; 1 where it does not pay.
int64_t split_count(const ProductSize& size, const GpuTarget& target);

/// The values of a product's one unknown extent at which one way of splitting pays.
struct SplitRange {
  int64_t pieces = 1;
  int64_t least = 1;
  std::optional<int64_t> most;
  int64_t typical = 1;           ///< The value that the pieces' tile should suit.
  bool has_tiles_below = false;  ///< The whole product takes tiles at some value below `least`.
};

/// `smallest` has the least value of the `unknown` extent.
std::optional<SplitRange> split_range(const ProductSize& smallest, int64_t ProductSize::*unknown,
                                      const GpuTarget& target);

}  // namespace graphc
