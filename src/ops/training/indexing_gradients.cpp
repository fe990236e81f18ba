#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"
#include "support/error.h"

namespace graphc::training {
namespace {

/// How a gather addresses its table, and the shape that it gives.
struct Lookup {
  std::vector<GatherIndex> index_per_axis;
  Shape shape;

  Value read(Value table) const { return gather(table, index_per_axis, shape); }
  Value add_into(const Shape& table, Value values) const {
    return ungather(reshape(values, shape), index_per_axis, table);
  }
};

/// Consecutive axes of the table, from `first`, are replaced by the axes of the index tensors,
/// which all have one shape.
Lookup lookup_at(const Shape& table, int first, const std::vector<Value>& indices) {
  const int end = first + static_cast<int>(indices.size());
  const int rank = static_cast<int>(table.size());
  if (indices.empty() || end > rank) throw InputError("the indices do not suit the table");

  Lookup lookup{.index_per_axis = {}, .shape = {table.begin(), table.begin() + first}};
  for (const Dim& extent : indices.front().shape()) lookup.shape.push_back(extent);
  Shape index_shape = indices.front().shape();
  index_shape.resize(index_shape.size() + rank - end, 1);

  for (int axis = 0; axis < first; ++axis) lookup.index_per_axis.emplace_back(axis);
  for (int axis = first; axis < end; ++axis) {
    const Value positions = wrap_negative(indices[axis - first], table[axis]);
    lookup.index_per_axis.emplace_back(reshape(positions, index_shape));
  }
  for (int axis = end; axis < rank; ++axis) {
    lookup.index_per_axis.emplace_back(static_cast<int>(lookup.shape.size()));
    lookup.shape.push_back(table[axis]);
  }
  return lookup;
}

Lookup lookup_along(Value table, int64_t axis, Value indices) {
  return lookup_at(table.shape(), normalize_axis(axis, table.rank()), {flatten(indices)});
}

/// The last axis of `coordinates` lists indices for the table's first axes.
Lookup lookup_by_coordinates(Value table, Value coordinates) {
  const Dim count = coordinates.dim(-1);
  if (!count.is_constant() || count == Dim(0)) unsupported("the coordinates' length is not known");
  if (count.constant() > table.rank()) throw InputError("the indices do not suit the table");
  Shape shape = coordinates.shape();
  shape.pop_back();
  std::vector<Value> indices;
  for (int64_t axis = 0; axis < count.constant(); ++axis) {
    indices.push_back(reshape(slice(coordinates, -1, axis, 1), shape));
  }
  return lookup_at(table.shape(), 0, indices);
}

void embedding_grad(OpContext& op) {
  const Value weight = op.tensor(1);
  const Value rows = lookup_along(weight, 0, op.tensor(0)).add_into(weight.shape(), op.tensor(2));
  const int64_t padding = op.attributes().integer("padding_idx", -1);
  const Value row = iota(op.builder(), weight.shape(), 0);
  op.set(padding < 0 ? rows : only_where(not_equal(row, padding), rows));
}

void gather_grad(OpContext& op) {
  const Value x = op.tensor(0);
  op.set(lookup_along(x, op.integer(3, "axis", 0), op.tensor(1)).add_into(x.shape(), op.tensor(2)));
}

void gather_nd_grad(OpContext& op) {
  const Value x = op.tensor(0);
  op.set(lookup_by_coordinates(x, op.tensor(1)).add_into(x.shape(), op.tensor(2)));
}

/// Each element of `dy` came from the position on `axis` that its own index gives.
Value put_back_along(Value x, int64_t any_axis, Value indices, Value dy) {
  if (x.rank() == 0) return reshape(dy, {});
  if (indices.rank() != x.rank()) throw InputError("the indices must have the rank of the table");
  const int axis = normalize_axis(any_axis, x.rank());
  const Value positions = wrap_negative(indices, x.dim(axis));

  // The indices may cover only a corner of the other axes.
  Shape covered = indices.shape();
  covered[axis] = x.dim(axis);
  const Value corner =
      ungather(reshape(dy, indices.shape()), indexed_on(x.rank(), axis, positions), covered);
  if (covered == x.shape()) return corner;
  const Value zeros = real_constant(x.builder(), corner.dtype(), 0, x.shape());
  return insert(zeros, corner, std::vector<Dim>(x.rank()), std::vector<int64_t>(x.rank(), 1));
}

void take_along_axis_grad(OpContext& op) {
  op.set(put_back_along(op.tensor(0), op.attributes().integer("axis", -1), op.tensor(1),
                        op.tensor(2)));
}

void index_sample_grad(OpContext& op) {
  op.set(put_back_along(op.tensor(0), 1, op.tensor(1), op.tensor(2)));
}

void argsort_grad(OpContext& op) {
  op.set(put_back_along(op.tensor(1), op.attributes().integer("axis", -1), op.tensor(0),
                        op.tensor(2)));
}

/// For the ops that pick one element of an axis, and may have dropped that axis.
void picked_element_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const int axis = normalize_axis(op.attributes().integer("axis", -1), x.rank());
  const Value indices = reshape(op.tensor(1), collapsed(x.shape(), {axis}));
  op.set(put_back_along(x, axis, indices, op.tensor(2)));
}

/// Each selected element finds its place in `dy` by counting those before it.
void masked_select_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Shape shape = broadcast_shapes(op.builder(), x.shape(), op.tensor(1).shape());
  const Value mask = flatten(broadcast_to(op.tensor(1), shape));
  const Value place = scan(Prim::scan_sum, cast(mask, DType::i64), 0);
  // The element in front keeps the table from being empty.
  const Value table = pad(op.tensor(2), {1}, {0}, 0);
  const Value spread = only_where(mask, gather(table, {place}, mask.shape()));
  op.set(sum_to_shape(reshape(spread, shape), x.shape()));
}

/// Rows that were written, by overwriting or by adding to zero, kept nothing of their old values.
void scatter_grad(OpContext& op) {
  const Value dy = op.tensor(2);
  const Value rows = flatten(op.tensor(0));
  set_if_wanted(op, 0, [&] {
    const Shape extent = {dy.dim(0)};
    const Value writes = lookup_at(extent, 0, {rows}).add_into(extent, filled_like(rows, 1));
    return only_where(along_axis(equal(writes, 0), 0, dy.rank()), dy);
  });
  set_if_wanted(op, 1,
                [&] { return reshape(lookup_along(dy, 0, rows).read(dy), op.tensor(1).shape()); });
}

void scatter_nd_add_grad(OpContext& op) {
  const Value dy = op.tensor(2);
  op.set(0, dy);
  set_if_wanted(op, 1, [&] {
    return reshape(lookup_by_coordinates(dy, op.tensor(0)).read(dy), op.tensor(1).shape());
  });
}

void index_add_grad(OpContext& op) {
  const Value dy = op.tensor(2);
  op.set(0, dy);
  set_if_wanted(op, 1, [&] {
    const Lookup added = lookup_along(dy, op.attributes().integer("axis", 0), op.tensor(0));
    return reshape(added.read(dy), op.tensor(1).shape());
  });
}

}  // namespace

void add_indexing_gradients(OpTable& table) {
  table.add("embedding_grad", embedding_grad);
  table.add("gather_grad", gather_grad);
  table.add("index_select_grad", gather_grad);
  table.add("gather_nd_grad", gather_nd_grad);
  table.add("take_along_axis_grad", take_along_axis_grad);
  table.add("topk_grad", take_along_axis_grad);
  table.add("index_sample_grad", index_sample_grad);
  table.add("argsort_grad", argsort_grad);
  table.add("cummax_grad", take_along_axis_grad);
  table.add("cummin_grad", take_along_axis_grad);
  table.add("kthvalue_grad", picked_element_grad);
  table.add("masked_select_grad", masked_select_grad);
  table.add("scatter_grad", scatter_grad);
  table.add("scatter_nd_add_grad", scatter_nd_add_grad);
  table.add("index_add_grad", index_add_grad);
}

}  // namespace graphc::training
