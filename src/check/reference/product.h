#pragma once

#include <array>
#include <vector>

#include "check/reference/dot.h"
#include "graph/product.h"

namespace graphc::reference {

constexpr bool is_product(Prim prim) { return prim == Prim::product || prim == Prim::matmul; }

/// A `product` or a `matmul` at its sizes.
struct Product {
  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t terms = 0;
  DotRule rule;
  std::vector<int64_t> shape;      ///< Of the result.
  std::vector<ProductRole> roles;  ///< Of the result's axes.

  /// The batch, the row and the column of the result's element at a row-major position.
  std::array<int64_t, 3> place_of(int64_t position) const;
};

Product describe_product(const SizedNode& sized);

/// An operand may have any shape, as long as its elements are in order. So the windows of a
/// convolution can stay a view, and are never written out. Without `with_bounds` no radius is read
/// or given.
Bounded multiply(const SizedNode& sized, const Bounded& a, const Bounded& b, bool with_bounds);

}  // namespace graphc::reference
