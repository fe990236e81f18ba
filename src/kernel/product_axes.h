#pragma once

#include <vector>

#include "graph/product.h"

namespace graphc {

/// A `product` as matrices: its sizes, and the positions of its operands' and result's elements.
struct ProductAxes {
  struct Index {
    Dim batch, row, column;
  };

  ProductAxes(const Node& product, const std::vector<Node>& nodes);

  Dim batches, rows, depth, columns;
  DType operand_dtype;
  Shape shape;
  std::vector<ProductRole> roles;

  Dim left_position(const Dim& batch, const Dim& row, const Dim& step) const {
    return (batch * rows + row) * depth + step;
  }
  Dim right_position(const Dim& batch, const Dim& step, const Dim& column) const {
    return (batch * depth + step) * columns + column;
  }
  Dim result_position(const Index& index) const;
  Index index_at(const Dim& result_position) const;

  /// The role along which the result's elements are neighbours, and how many of them are.
  ProductRole innermost_role() const;
  Dim innermost_extent() const;
};

}  // namespace graphc
