#include <algorithm>

#include "ops/movement/axes.h"
#include "ops/movement/scattering.h"
#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc::training {
namespace {

using movement::Destination;

Value added_to_zeros(const Destination& destination, const Shape& table, Value dy) {
  const Value zeros = real_constant(dy.builder(), dy.dtype(), 0, table);
  return destination.scatter(Prim::scatter_sum, zeros, dy);
}

/// Consecutive axes of a table, from `first`, and checked indices of one shape for them.
struct Lookup {
  Shape table;
  int first = 0;
  Tensors indices;

  Destination destination() const { return Destination::at_layers(table, first, indices); }
  Value add_up(Value dy) const { return added_to_zeros(destination(), table, dy); }

  Value read(Value x) const {
    const int end = first + static_cast<int>(indices.size());
    Shape shape(table.begin(), table.begin() + first);
    for (const Dim& extent : indices.front().shape()) shape.push_back(extent);
    std::vector<GatherIndex> sources = movement::same_axes(first);
    for (const Value index : indices) {
      sources.emplace_back(movement::with_trailing_axes(index, index.rank() + x.rank() - end));
    }
    for (int axis = end; axis < x.rank(); ++axis) {
      sources.emplace_back(static_cast<int>(shape.size()));
      shape.push_back(table[axis]);
    }
    return gather(x, sources, shape);
  }
};

Lookup lookup_along(Value table, int64_t axis, Value indices) {
  return {table.shape(),
          normalize_axis(axis, table.rank()),
          {checked_index_from_either_end(flatten(indices), table.dim(axis))}};
}

/// The last axis of `coordinates` lists indices for the table's first axes.
Lookup lookup_by_coordinates(const OpContext& op, Value table, Value coordinates) {
  if (coordinates.dim(-1) == 0) unsupported("the coordinates are empty");
  return {table.shape(), 0, movement::split_coordinates(op, coordinates, table.shape())};
}

void embedding_grad(OpContext& op) {
  const Value weight = op.tensor(1);
  const int64_t padding = op.attributes().integer("padding_idx", -1);
  Value rows = cast(flatten(op.tensor(0)), DType::i64);
  if (padding == -1) {
    rows = checked_index(rows, weight.dim(0));
  } else {
    // Padding goes past the last row, which drops it.
    const Value is_padding = equal(rows, padding);
    const Value checked = checked_index(select(is_padding, 0, rows), weight.dim(0));
    rows = select(is_padding, size_value(op.builder(), weight.dim(0)), checked);
  }
  op.set(Lookup{weight.shape(), 0, {rows}}.add_up(op.tensor(2)));
}

void gather_grad(OpContext& op) {
  op.set(lookup_along(op.tensor(0), op.integer(3, "axis", 0), op.tensor(1)).add_up(op.tensor(2)));
}

void gather_nd_grad(OpContext& op) {
  op.set(lookup_by_coordinates(op, op.tensor(0), op.tensor(1)).add_up(op.tensor(2)));
}

/// Each element of `dy` came from the position on `axis` that its own index gives.
Value put_back_along(Value x, int64_t any_axis, Value indices, Value dy) {
  if (x.rank() == 0) return reshape(dy, {});
  if (indices.rank() != x.rank()) throw InputError("the indices must have the rank of the table");
  const int axis = normalize_axis(any_axis, x.rank());
  const Value positions = checked_index_from_either_end(indices, x.dim(axis));

  // The indices may cover only a corner of the other axes.
  Shape covered = indices.shape();
  covered[axis] = x.dim(axis);
  const Value corner = added_to_zeros(Destination::along_axis(covered, axis, positions), covered,
                                      reshape(dy, indices.shape()));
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
    return only_where(equal(lookup_along(dy, 0, rows).destination().counts(), 0), dy);
  });
  set_if_wanted(op, 1,
                [&] { return reshape(lookup_along(dy, 0, rows).read(dy), op.tensor(1).shape()); });
}

void scatter_nd_add_grad(OpContext& op) {
  const Value dy = op.tensor(2);
  op.set(0, dy);
  set_if_wanted(op, 1, [&] {
    return reshape(lookup_by_coordinates(op, dy, op.tensor(0)).read(dy), op.tensor(1).shape());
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

/// Of the updates that are assigned to one place, only the last gets its gradient.
void put_along_axis_grad(OpContext& op) {
  const std::string method = op.attributes().text("reduce", "assign");
  if (method != "assign" && method != "add") unsupported("the method '" + printable(method) + "'");
  const Value x = op.tensor(0);
  const Value updates = op.tensor(2);
  const Value dy = reshape(op.tensor(4), x.shape());
  if (x.rank() == 0) unsupported("the input has no axes");
  movement::require_rank(op.tensor(1), x.rank(), "the indices");
  movement::require_rank(updates, x.rank(), "the updates");
  const int axis = normalize_axis(op.attributes().integer("axis"), x.rank());
  const Value indices = movement::signed_index(op, op.tensor(1), x.dim(axis));

  // The indices may cover only a corner of the other axes, and of the updates.
  const Shape covered = movement::with_dim(indices.shape(), axis, x.dim(axis));
  Value corner = dy;
  for (int other = 0; other < x.rank(); ++other) corner = slice(corner, other, 0, covered[other]);
  const auto in_corner_of = [](Value whole, Value part) {
    return insert(whole, part, std::vector<Dim>(whole.rank()),
                  std::vector<int64_t>(whole.rank(), 1));
  };
  const auto read = [&](Value table) {
    std::vector<GatherIndex> sources = movement::same_axes(x.rank());
    sources[axis] = indices;
    return gather(table, sources, indices.shape());
  };
  const Destination destination = Destination::along_axis(covered, axis, indices);
  set_if_wanted(op, 0, [&] {
    if (method == "add" && op.attributes().flag("include_self", true)) return dy;
    return in_corner_of(dy, only_where(equal(destination.counts(), 0), corner));
  });
  set_if_wanted(op, 1, [&] {
    Value gradient = read(corner);
    if (method == "assign") {
      const Value number = iota(op.builder(), indices.shape(), axis);
      const Value nobody = integer_constant(op.builder(), DType::i64, -1, covered);
      const Value winners = destination.scatter(Prim::scatter_last, nobody, number);
      gradient = only_where(equal(read(winners), number), gradient);
    }
    return in_corner_of(real_constant(op.builder(), dy.dtype(), 0, updates.shape()), gradient);
  });
}

void index_put_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Value dy = reshape(op.tensor(3), x.shape());
  Lookup written{x.shape(), 0, op.tensors(1)};
  if (written.indices.empty() || std::ssize(written.indices) > x.rank())
    throw InputError("the indices do not suit the table");
  Shape shape;
  for (const Value index : written.indices) {
    if (index.dtype() == DType::boolean) unsupported("a mask for an index");
    shape = broadcast_shapes(op.builder(), shape, index.shape());
  }
  for (int axis = 0; axis < std::ssize(written.indices); ++axis) {
    Value& index = written.indices[axis];
    index = broadcast_to(checked_index_from_either_end(index, x.dim(axis)), shape);
  }
  set_if_wanted(op, 0, [&] {
    if (op.attributes().flag("accumulate")) return dy;
    return only_where(equal(written.destination().counts(), 0), dy);
  });
  set_if_wanted(op, 1, [&] {
    const Value read = written.read(dy);
    const Shape given = op.tensor(2).shape();
    const int rank = std::max(read.rank(), op.tensor(2).rank());
    return sum_to_shape(movement::with_leading_axes(read, rank), given);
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
  table.add("put_along_axis_grad", put_along_axis_grad);
  table.add("index_put_grad", index_put_grad);
}

}  // namespace graphc::training
