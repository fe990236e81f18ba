#pragma once

#include <optional>

#include "graph/node.h"

namespace graphc {

/// A tensor whose elements lie in a buffer at offset + index . strides.
struct StridedView {
  Shape shape;
  std::vector<Dim> strides;
  Dim offset;

  static StridedView contiguous(const Shape& shape) {
    return {shape, contiguous_strides(shape), 0};
  }

  /// Nothing where no strides give the same elements under the new shape.
  std::optional<StridedView> reshaped(const Shape& target) const;
  StridedView transposed(const std::vector<int64_t>& permutation) const;
  /// The view of `node`'s result, given this view of its operand; nothing if there is none with
  /// strides that are not negative.
  std::optional<StridedView> through(const Node& node) const;
};

}  // namespace graphc
