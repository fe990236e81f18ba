#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/node.h"

namespace graphc {

/// A tensor's axes as they lie in memory, outermost first. It is a transpose's permutation.
using AxisOrder = std::vector<int64_t>;

/// Such as {0, 2, 3, 1}.
AxisOrder channels_last_order(size_t rank);

/// By axis, its place in the order.
AxisOrder inverse(const AxisOrder& order);

template <typename T>
std::vector<T> in_order(const std::vector<T>& by_axis, const AxisOrder& order) {
  std::vector<T> ordered;
  ordered.reserve(order.size());
  for (const int64_t axis : order) ordered.push_back(by_axis[axis]);
  return ordered;
}

/// The order of `to`'s axes that lays the same elements out as `order` does `from`'s. Nothing if
/// the reshape joins axes that are not neighbours in memory.
std::optional<AxisOrder> order_after_reshape(const Shape& from, const AxisOrder& order,
                                             const Shape& to);

/// The node with its shape and attributes in that order. Its operands are left to the caller: a
/// window's has the same order less the last axis, a gather's table has `table_order`, and all
/// others have `order` too.
Node with_axes_in(Node node, const AxisOrder& order, const AxisOrder& table_order = {});

}  // namespace graphc
