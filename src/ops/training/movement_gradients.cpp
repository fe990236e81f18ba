#include "ops/movement/axes.h"
#include "ops/movement/slicing.h"
#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

namespace graphc::training {
namespace {

using namespace movement;

void transpose_grad(OpContext& op) {
  const Value dy = op.tensor(0);
  const Axes order = op.attributes().integers("perm");
  require_count(order.size(), dy.rank(), "axes");
  Axes inverse(order.size());
  for (int axis = 0; axis < dy.rank(); ++axis)
    inverse[normalize_axis(order[axis], dy.rank())] = axis;
  op.set(transpose(dy, inverse));
}

// Joining.

void concat_grad(OpContext& op) {
  const int64_t axis = op.integer(2, "axis", 0);
  Tensors gradients;
  Dim offset;
  for (const Value part : op.tensors(0)) {
    gradients.push_back(reshape(slice(op.tensor(1), axis, offset, part.dim(axis)), part.shape()));
    offset = offset + part.dim(axis);
  }
  op.set(0, gradients);
}

void stack_grad(OpContext& op) {
  const int64_t axis = op.attributes().integer("axis", 0);
  Tensors gradients;
  for (const Value layer : op.tensors(0)) {
    gradients.push_back(
        reshape(slice(op.tensor(1), axis, std::ssize(gradients), 1), layer.shape()));
  }
  op.set(0, gradients);
}

// Slicing.

void slice_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const SliceBounds bounds{op.attributes().integers("axes"), op.dims(2, "starts"),
                           op.dims(3, "ends"), op.integers(4, "strides"),
                           op.attributes().integers("decrease_axis")};
  const std::vector<Range> ranges = resolve_ranges(op, x.shape(), bounds);
  op.set(write_ranges(filled_like(x, 0), ranges, op.tensor(1)));
}

void set_value_with_tensor_grad(OpContext& op) {
  const Value dy = op.tensor(1);
  const SliceBounds bounds{op.attributes().integers("axes"), op.dims(2, "starts"),
                           op.dims(3, "ends"), op.integers(4, "steps"),
                           op.attributes().integers("decrease_axes")};
  const std::vector<Range> ranges = resolve_ranges(op, dy.shape(), bounds);
  const Value overwritten = read_ranges(dy, ranges);
  op.set(0, write_ranges(dy, ranges, filled_like(overwritten, 0)));
  set_if_wanted(op, 1, [&] {
    if (!op.attributes().integers("none_axes").empty()) unsupported("an index that adds axes");
    const Value values = op.tensor(0);
    return sum_to_shape(with_leading_axes(overwritten, values.rank()), values.shape());
  });
}

// Repeating.

/// Sums the copies of an axis that was repeated as a whole, or else element by element.
Value sum_copies(Value dy, int axis, const Dim& extent, const Dim& times, bool as_whole) {
  if (times == 1) return dy;
  Shape split = with_dim(dy.shape(), axis, extent);
  const int copy_axis = as_whole ? axis : axis + 1;
  split.insert(split.begin() + copy_axis, times);
  return sum_of(reshape(dy, split), {copy_axis}, false);
}

void tile_grad(OpContext& op) {
  Value dy = op.tensor(1);
  const Shape tile = with_leading_axes(op.tensor(0), dy.rank()).shape();
  std::vector<Dim> times = op.dims(2, "repeat_times");
  if (times.size() < tile.size()) times.insert(times.begin(), tile.size() - times.size(), 1);
  require_count(times.size(), dy.rank(), "repeat counts");
  for (int axis = 0; axis < dy.rank(); ++axis) {
    dy = sum_copies(dy, axis, tile[axis], times[axis], true);
  }
  op.set(reshape(dy, op.tensor(0).shape()));
}

void repeat_interleave_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const int axis = normalize_axis(op.attributes().integer("axis", 0), x.rank());
  require_rank(op.tensor(1), x.rank(), "the gradient");
  op.set(sum_copies(op.tensor(1), axis, x.dim(axis), op.attributes().integer("repeats"), false));
}

void meshgrid_grad(OpContext& op) {
  const Tensors vectors = op.tensors(0);
  const Tensors grids = op.tensors(1);
  require_count(grids.size(), vectors.size(), "gradients");
  Tensors gradients;
  for (int axis = 0; axis < std::ssize(vectors); ++axis) {
    const Shape shape = vectors[axis].shape();
    const Shape lined_up = with_dim(Shape(vectors.size(), 1), axis, element_count(shape));
    gradients.push_back(reshape(sum_to_shape(grids[axis], lined_up), shape));
  }
  op.set(0, gradients);
}

void broadcast_tensors_grad(OpContext& op) {
  Tensors gradients = op.tensors(1);
  const Tensors operands = op.tensors(0);
  require_count(gradients.size(), operands.size(), "gradients");
  for (size_t index = 0; index < operands.size(); ++index) {
    gradients[index] = sum_to_shape(gradients[index], operands[index].shape());
  }
  op.set(0, gradients);
}

// Padding.

/// The gradient for an axis of `extent` that was padded by `before` and `after`.
Value unpad(Value dy, int axis, const Dim& extent, const Dim& before, const Dim& after,
            const std::string& mode) {
  if (before == 0 && after == 0) return dy;
  if (mode == "constant") {
    const bool may_crop = before.is_constant() && after.is_constant();
    return may_crop ? pad_axis(dy, axis, -before, -after, 0) : slice(dy, axis, before, extent);
  }
  const Value head = slice(dy, axis, 0, before);
  const Value tail = slice(dy, axis, before + extent, after);
  const Value middle = slice(dy, axis, before, extent);
  const auto from_start = [&](Value margin, const Dim& gap) {
    return pad_axis(margin, axis, gap, extent - gap - margin.dim(axis), 0);
  };
  const auto from_end = [&](Value margin, const Dim& gap) {
    return pad_axis(margin, axis, extent - gap - margin.dim(axis), gap, 0);
  };
  if (mode == "replicate") {
    return middle + from_start(sum_of(head, {axis}), 0) + from_end(sum_of(tail, {axis}), 0);
  }
  if (mode == "reflect") {
    return middle + from_start(flip(head, axis), 1) + from_end(flip(tail, axis), 1);
  }
  if (mode != "circular") unsupported("the padding mode '" + mode + "'");
  if (provably_at_least(max(before, after), extent + 1)) unsupported("padding that wraps twice");
  return middle + from_end(head, 0) + from_start(tail, 0);
}

void pad_grad(OpContext& op) {
  Value dy = op.tensor(1);
  const Shape amounts = to_shape(op.attributes().integers("paddings"));
  require_count(amounts.size(), 2 * dy.shape().size(), "paddings");
  for (size_t axis = 0; 2 * axis < amounts.size(); ++axis) {
    dy = pad_axis(dy, static_cast<int>(axis), -amounts[2 * axis], -amounts[2 * axis + 1], 0);
  }
  op.set(dy);
}

void pad3d_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const std::vector<Dim> amounts = op.dims(2, "paddings");
  require_count(amounts.size(), 6, "paddings");
  const std::string mode = op.attributes().text("mode", "constant");
  int axis = is_channel_last(op) ? 3 : 4;  // The op lists the width first and the depth last.
  Value dy = op.tensor(1);
  for (size_t first = 0; first < amounts.size(); first += 2, --axis) {
    dy = unpad(dy, axis, x.dim(axis), amounts[first], amounts[first + 1], mode);
  }
  op.set(reshape(dy, x.shape()));
}

// Diagonals.

/// `trace` drops the diagonal's two axes; `diagonal` also adds a last one that runs along it.
void spread_over_diagonal(OpContext& op, bool is_trace) {
  const Value x = op.tensor(0);
  const int64_t offset = op.attributes().integer("offset", 0);
  const int row_axis = normalize_axis(op.attributes().integer("axis1", 0), x.rank());
  const int column_axis = normalize_axis(op.attributes().integer("axis2", 1), x.rank());
  const Value row = iota(op.builder(), x.shape(), row_axis);
  const Value column = iota(op.builder(), x.shape(), column_axis);

  std::vector<GatherIndex> sources;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != row_axis && axis != column_axis) sources.emplace_back(axis);
  }
  if (!is_trace) sources.emplace_back(minimum(row, column));
  op.set(only_where(equal(column - row, offset), gather(op.tensor(1), sources, x.shape())));
}

}  // namespace

void add_movement_gradients(OpTable& table) {
  for (const char* name : {"reshape_grad", "flatten_grad", "squeeze_grad", "unsqueeze_grad"}) {
    table.add(name, [](OpContext& op) { op.set(reshape(op.tensor(1), op.tensor(0).shape())); });
  }
  for (const char* name : {"expand_grad", "expand_as_grad"}) {
    table.add(name,
              [](OpContext& op) { op.set(sum_to_shape(op.tensor(1), op.tensor(0).shape())); });
  }
  table.add("transpose_grad", transpose_grad);
  table.add("concat_grad", concat_grad);
  table.add("stack_grad", stack_grad);
  table.add("unstack_grad", [](OpContext& op) {
    op.set(stack(op.tensors(0), op.attributes().integer("axis", 0)));
  });
  table.add("slice_grad", slice_grad);
  table.add("strided_slice_grad", slice_grad);
  table.add("set_value_with_tensor_grad", set_value_with_tensor_grad);
  // Paddle does not tell this op what was overwritten, and passes the whole gradient on.
  table.add("set_value_grad", [](OpContext& op) { op.set(op.tensor(0)); });
  table.add("broadcast_tensors_grad", broadcast_tensors_grad);
  table.add("tile_grad", tile_grad);
  table.add("repeat_interleave_grad", repeat_interleave_grad);
  table.add("meshgrid_grad", meshgrid_grad);
  table.add("pad_grad", pad_grad);
  table.add("pad3d_grad", pad3d_grad);
  table.add("diagonal_grad", [](OpContext& op) { spread_over_diagonal(op, false); });
  table.add("trace_grad", [](OpContext& op) { spread_over_diagonal(op, true); });
  // Keeping a triangle is its own transpose.
  table.add("tril_grad", table.find("tril")->lower);
  table.add("triu_grad", table.find("triu")->lower);
}

}  // namespace graphc::training
