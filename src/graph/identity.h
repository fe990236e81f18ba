#pragma once

#include <bit>
#include <limits>

#include "graph/node.h"

namespace graphc {

/// As a `constant`'s bits, the value that `combiner` (add, mul, max or min) leaves others unchanged
/// with.
inline int64_t identity_bits(Prim combiner, DType dtype) {
  if (is_float(dtype)) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return std::bit_cast<int64_t>(combiner == Prim::max   ? -infinity
                                  : combiner == Prim::min ? infinity
                                  : combiner == Prim::mul ? 1.0
                                                          : 0.0);
  }
  if (combiner == Prim::add || combiner == Prim::mul) return combiner == Prim::mul ? 1 : 0;
  const bool is_unsigned = dtype == DType::boolean || dtype == DType::u8;
  const int64_t highest = dtype == DType::boolean ? 1
                          : dtype == DType::u8    ? UINT8_MAX
                                                  : INT64_MAX >> (64 - 8 * dtype_size(dtype));
  return combiner == Prim::min ? highest : is_unsigned ? 0 : -highest - 1;
}

}  // namespace graphc
