#include <algorithm>

#include "ops/movement/axes.h"
#include "ops/movement/families.h"

namespace graphc::movement {
namespace {

/// A -1 in the target keeps the dim.
Value expand(Value x, Shape target) {
  if (std::ssize(target) < x.rank()) {
    throw InputError("cannot expand {} to {}", to_string(x.shape()), to_string(target));
  }
  x = with_leading_axes(x, static_cast<int>(target.size()));
  for (int axis = 0; axis < x.rank(); ++axis) {
    Dim& dim = target[axis];
    if (dim == -1) {
      dim = x.dim(axis);
    } else if (may_be_marker(dim)) {
      dim = max(dim, is_negative(dim) * x.dim(axis));
    }
  }
  return broadcast_to(x, target);
}

void lower_expand_as(OpContext& op) {
  const Shape target =
      op.has(1) ? op.tensor(1).shape() : to_shape(op.attributes().integers("target_shape"));
  op.set(expand(op.tensor(0), target));
}

void lower_tile(OpContext& op) {
  std::vector<Dim> times = op.dims(1, "repeat_times");
  Value x = with_leading_axes(op.tensor(0), static_cast<int>(times.size()));
  times.insert(times.begin(), x.rank() - times.size(), 1);
  for (int axis = 0; axis < x.rank(); ++axis) {
    op.builder().require_at_least(times[axis], 0);
    x = repeat_whole(x, axis, times[axis]);
  }
  op.set(x);
}

void lower_repeat_interleave(OpContext& op) {
  const int64_t times = op.attributes().integer("repeats");
  op.builder().require_at_least(times, 0);
  op.set(repeat_each(op.tensor(0), op.attributes().integer("axis", 0), times));
}

Tensors broadcast_together(Builder& builder, Tensors tensors) {
  Shape shape;
  for (const Value& x : tensors) shape = broadcast_shapes(builder, shape, x.shape());
  for (Value& x : tensors) x = broadcast_to(x, shape);
  return tensors;
}

void lower_meshgrid(OpContext& op) {
  Tensors axes = op.tensors(0);
  const Shape ones(axes.size(), 1);
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    axes[axis] = reshape(axes[axis], with_dim(ones, axis, element_count(axes[axis].shape())));
  }
  op.set(0, broadcast_together(op.builder(), axes));
}

void lower_kron(OpContext& op) {
  const int rank = std::max(op.tensor(0).rank(), op.tensor(1).rank());
  const Shape outer = with_leading_axes(op.tensor(0), rank).shape();
  const Shape inner = with_leading_axes(op.tensor(1), rank).shape();
  Shape spread_outer, spread_inner, product;
  for (int axis = 0; axis < rank; ++axis) {
    spread_outer.insert(spread_outer.end(), {outer[axis], 1});
    spread_inner.insert(spread_inner.end(), {1, inner[axis]});
    product.push_back(outer[axis] * inner[axis]);
  }
  const Value blocks = reshape(op.tensor(0), spread_outer) * reshape(op.tensor(1), spread_inner);
  op.set(reshape(blocks, product));
}

}  // namespace

void add_repeating_ops(OpTable& table) {
  table.add("expand", [](OpContext& op) { op.set(expand(op.tensor(0), op.dims(1, "shape"))); });
  table.add("expand_as", lower_expand_as);
  table.add("tile", lower_tile);
  table.add("repeat_interleave", lower_repeat_interleave);
  table.add("broadcast_tensors",
            [](OpContext& op) { op.set(0, broadcast_together(op.builder(), op.tensors(0))); });
  table.add("meshgrid", lower_meshgrid);
  table.add("kron", lower_kron);
}

}  // namespace graphc::movement
