#pragma once

#include <vector>

#include "fusion/graph_editor.h"

namespace graphc {

/// A reshape, a broadcast or a transpose on the way from attention's first product to its second.
/// A transpose leaves the last axis where it is.
struct ViewStep {
  Prim prim = Prim::reshape;
  Shape shape;
  std::vector<int64_t> permutation;

  static ViewStep of(const Node& view) { return {view.prim, view.shape, view.ints}; }

  NodeId applied_to(NodeId x, GraphEditor& editor) const {
    return prim == Prim::reshape     ? editor.reshape(x, shape)
           : prim == Prim::broadcast ? editor.broadcast(x, shape)
                                     : editor.transpose(x, permutation);
  }
  bool operator<(const ViewStep& other) const {
    return std::tie(prim, shape, permutation) <
           std::tie(other.prim, other.shape, other.permutation);
  }
};

inline Shape without_last(Shape shape, size_t count) {
  shape.resize(shape.size() - count);
  return shape;
}

inline Shape with_last(Shape shape, const Shape& more) {
  shape.insert(shape.end(), more.begin(), more.end());
  return shape;
}

/// Whether a reshape leaves the rows as they are. Dims that are spelled differently are equal if
/// all the others are.
inline bool keeps_rows(const Shape& from, const Shape& to) {
  return !from.empty() && !to.empty() &&
         (to.back() == from.back() ||
          element_count(without_last(to, 1)) == element_count(without_last(from, 1)));
}

}  // namespace graphc
