#include "fusion/layout/axis_order.h"

#include <algorithm>
#include <numeric>

namespace graphc {
namespace {

/// Neighbouring axes of two shapes that span the same elements.
struct AxisGroup {
  AxisOrder from;
  AxisOrder to;
};

AxisOrder axes_where(const Shape& shape, bool is_one) {
  AxisOrder axes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if ((shape[axis] == 1) == is_one) axes.push_back(axis);
  }
  return axes;
}

/// Leaves out the axes of extent 1.
std::optional<std::vector<AxisGroup>> group_axes(const Shape& from, const Shape& to) {
  if (element_count(from) == 0) return std::nullopt;
  const AxisOrder from_axes = axes_where(from, false);
  const AxisOrder to_axes = axes_where(to, false);
  std::vector<AxisGroup> groups;
  size_t next_from = 0;
  size_t next_to = 0;
  Dim from_span = 1;
  Dim to_span = 1;
  while (next_from < from_axes.size() || next_to < to_axes.size()) {
    if (from_span == to_span) {
      groups.emplace_back();
      from_span = to_span = 1;
    }
    const bool is_from_behind = from_span.is_constant() && to_span.is_constant()
                                    ? from_span.constant() <= to_span.constant()
                                    : exact_quotient(to_span, from_span).has_value();
    if (next_to == to_axes.size() || (is_from_behind && next_from < from_axes.size())) {
      groups.back().from.push_back(from_axes[next_from]);
      from_span = from_span * from[from_axes[next_from++]];
    } else {
      groups.back().to.push_back(to_axes[next_to]);
      to_span = to_span * to[to_axes[next_to++]];
    }
  }
  // The last group may be spelled differently on its two sides, and be equal only at run time.
  const bool is_lopsided =
      !groups.empty() && (groups.back().from.empty() || groups.back().to.empty());
  return is_lopsided ? std::nullopt : std::optional(groups);
}

/// It may stand anywhere, but a broadcast and a reshape often go on to join it with a neighbour,
/// as resizing does. So it goes beside one, though never inside the innermost axis.
void insert_unit_axis(AxisOrder& order, int64_t axis) {
  auto place = std::ranges::find(order, axis - 1);
  if (place == order.end() || ++place == order.end()) place = std::ranges::find(order, axis + 1);
  order.insert(place == order.end() ? order.begin() : place, axis);
}

}  // namespace

AxisOrder channels_last_order(size_t rank) {
  AxisOrder order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

AxisOrder inverse(const AxisOrder& order) {
  AxisOrder places(order.size());
  for (int64_t place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  return places;
}

std::optional<AxisOrder> order_after_reshape(const Shape& from, const AxisOrder& order,
                                             const Shape& to) {
  if (from == to) return order;
  const std::optional<std::vector<AxisGroup>> groups = group_axes(from, to);
  if (!groups) return std::nullopt;
  AxisOrder in_memory = order;
  std::erase_if(in_memory, [&](int64_t axis) { return from[axis] == 1; });

  AxisOrder result;
  for (auto at = in_memory.begin(); at != in_memory.end();) {
    const auto group =
        std::ranges::find_if(*groups, [&](const AxisGroup& each) { return each.from[0] == *at; });
    if (group == groups->end() ||
        std::mismatch(group->from.begin(), group->from.end(), at, in_memory.end()).first !=
            group->from.end()) {
      return std::nullopt;
    }
    at += std::ssize(group->from);
    result.insert(result.end(), group->to.begin(), group->to.end());
  }
  for (const int64_t axis : axes_where(to, true)) insert_unit_axis(result, axis);
  return result;
}

Node with_axes_in(Node node, const AxisOrder& order, const AxisOrder& table_order) {
  const AxisOrder places = inverse(order);
  node.shape = in_order(node.shape, order);
  if (node.prim == Prim::slice || node.prim == Prim::insert) {
    node.ints = in_order(node.ints, order);
    node.dims = in_order(node.dims, order);
  } else if (node.prim == Prim::concat || node.prim == Prim::window || node.prim == Prim::iota) {
    node.ints[0] = places[node.ints[0]];
  } else if (node.prim == Prim::gather) {
    node.ints = in_order(node.ints, table_order);
    for (int64_t& axis : node.ints) axis = axis < 0 ? axis : places[axis];
  } else if (family_of(node.prim) == Family::reduction) {
    for (int64_t& axis : node.ints) axis = places[axis];
    std::sort(node.ints.begin(), node.ints.end());
  }
  return node;
}

}  // namespace graphc
