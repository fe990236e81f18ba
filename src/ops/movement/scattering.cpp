#include "ops/movement/scattering.h"

#include <vector>

#include "ops/movement/axes.h"

namespace graphc::movement {

Value signed_index(const OpContext& op, Value indices, const Dim& extent) {
  return op.saved_before({3, 0}) ? checked_index(indices, extent)
                                 : checked_index_from_either_end(indices, extent);
}

Destination Destination::at_layers(const Shape& table, int first, const Tensors& indices) {
  const int end = first + static_cast<int>(indices.size());
  const int rank = static_cast<int>(table.size());
  if (indices.empty() || end > rank) throw InputError("the indices do not suit the table");
  Value layer = indices.front();
  for (int axis = first + 1; axis < end; ++axis) {
    layer = layer * size_value(layer.builder(), table[axis]) + indices[axis - first];
  }
  const auto count = [&](int from, int to) { return element_count(dims_between(table, from, to)); };
  return {table,
          reshape(layer, {1, element_count(layer.shape())}),
          {count(0, first), count(first, end), count(end, rank)},
          -1};
}

Destination Destination::along_axis(const Shape& table, int axis, Value indices) {
  const Dim lines = element_count(with_dim(table, axis, 1));
  return {table,
          reshape(move_axis(indices, axis, -1), {lines, indices.dim(axis)}),
          {lines, table[axis], 1},
          axis};
}

Value Destination::as_table(Value layers) const {
  if (moved_axis_ < 0) return reshape(layers, table_);
  Shape shape = table_;
  shape.erase(shape.begin() + moved_axis_);
  shape.push_back(table_[moved_axis_]);
  return move_axis(reshape(layers, shape), -1, moved_axis_);
}

Value Destination::scatter(Prim prim, Value initial, Value items) const {
  if (moved_axis_ >= 0) {
    initial = move_axis(initial, moved_axis_, -1);
    items = move_axis(items, moved_axis_, -1);
  }
  initial = reshape(initial, layers_);
  items = reshape(items, with_dim(layers_, 1, item_count_));
  return as_table(targets_.scatter(prim, initial, items));
}

Value Destination::counts() const { return as_table(broadcast_to(targets_.counts(), layers_)); }

Tensors split_coordinates(const OpContext& op, Value coordinates, const Shape& table) {
  const Dim count = coordinates.dim(-1);
  if (!count.is_constant()) unsupported("the length of an index is not known");
  if (count.constant() > std::ssize(table)) throw InputError("an index is longer than the rank");
  Tensors indices;
  for (int64_t axis = 0; axis < count.constant(); ++axis) {
    indices.push_back(signed_index(op, pick(coordinates, -1, axis), table[axis]));
  }
  return indices;
}

}  // namespace graphc::movement
