#include "kernel/axis_split.h"

#include <algorithm>

namespace graphc {
namespace {

constexpr int64_t largest_serial_window = 256;

void append_axis(AxisSplit& split, const Dim& extent, bool reduced) {
  if (extent == 1) return;
  if (!split.runs.empty() && split.runs.back().reduced == reduced) {
    split.runs.back().extent = split.runs.back().extent * extent;
  } else {
    split.runs.push_back({extent, reduced});
  }
}

Dim product_of(const AxisSplit& split, bool reduced) {
  Dim product = 1;
  for (const AxisSplit::Run& run : split.runs) {
    if (run.reduced == reduced) product = product * run.extent;
  }
  return product;
}

bool comes_from_window(const Node& node, const std::vector<Node>& nodes, int depth) {
  if (node.prim == Prim::window) return true;
  if (depth == 0 || node.operands.empty() || !reads_in_place(node, 0)) return false;
  return std::any_of(node.operands.begin(), node.operands.end(), [&](NodeId operand) {
    return comes_from_window(nodes[operand], nodes, depth - 1);
  });
}

}  // namespace

Dim AxisSplit::row_count() const { return product_of(*this, false); }

Dim AxisSplit::row_length() const { return product_of(*this, true); }

Dim AxisSplit::position(const Dim& row, const Dim& column) const {
  Dim rest_of_row = row;
  Dim rest_of_column = column;
  Dim position;
  Dim stride = 1;
  for (size_t i = runs.size(); i-- > 0;) {
    Dim& rest = runs[i].reduced ? rest_of_column : rest_of_row;
    const bool outermost_of_its_kind = i < 2;
    position = position + stride * (outermost_of_its_kind ? rest : mod(rest, runs[i].extent));
    if (!outermost_of_its_kind) rest = floor_div(rest, runs[i].extent);
    stride = stride * runs[i].extent;
  }
  return position;
}

AxisSplit split_of_reduction(const Node& reduction, const std::vector<Node>& nodes) {
  const Shape& shape = nodes[reduction.operands[0]].shape;
  AxisSplit split;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto& axes = reduction.ints;
    append_axis(split, shape[axis],
                std::find(axes.begin(), axes.end(), static_cast<int64_t>(axis)) != axes.end());
  }
  return split;
}

std::optional<AxisSplit> split_of_broadcast(const Node& broadcast, const std::vector<Node>& nodes) {
  const Shape& from = nodes[broadcast.operands[0]].shape;
  AxisSplit split;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] != 1 && from[axis] != broadcast.shape[axis]) return std::nullopt;
    append_axis(split, broadcast.shape[axis], from[axis] == 1);
  }
  return split;
}

bool is_shared_reduction(const Node& node, const std::vector<Node>& nodes) {
  if (family_of(node.prim) != Family::reduction || is_serial_sum(node)) return false;
  const Dim length = split_of_reduction(node, nodes).row_length();
  return !length.is_constant() || length.constant() > largest_serial_window ||
         !comes_from_window(nodes[node.operands[0]], nodes, 4);
}

bool reads_in_place(const Node& node, size_t position) {
  return family_of(node.prim) == Family::elementwise || node.prim == Prim::reshape ||
         (node.prim == Prim::gather && position > 0) ||
         (node.prim == Prim::search && position == 1) ||
         ((node.prim == Prim::insert || family_of(node.prim) == Family::scatter) && position == 0);
}

}  // namespace graphc
