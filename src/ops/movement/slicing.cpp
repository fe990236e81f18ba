#include "ops/movement/slicing.h"

#include <algorithm>

#include "ops/movement/axes.h"
#include "ops/movement/families.h"
#include "tensor/limits.h"

namespace graphc::movement {
namespace {

/// Exporters spell an open bound as a huge number: a power of ten, or the end of a range.
bool may_mean_open(int64_t number) {
  constexpr int64_t marks[] = {10'000'000, 100'000'000, 1'000'000'000, INT32_MAX, INT32_MAX + 1LL};
  return std::ranges::any_of(marks,
                             [&](int64_t mark) { return number == mark || number == -mark; });
}

/// A bound counted from the front. It may still lie outside the axis. `open_side` is the sign that
/// the bound has if it is open.
Dim from_front(const OpContext& op, const Dim& bound, const Dim& extent, int open_side) {
  if (bound == extent) return bound;
  if (!bound.is_constant()) return bound + is_negative(bound) * extent;

  const int64_t number = bound.constant();
  if (extent.is_constant()) {
    const int64_t limited = std::clamp(number, -extent.constant() - 1, extent.constant());
    return limited < 0 ? limited + extent : limited;
  }
  // Taking the bound as open keeps the result's dim provably equal to the operand's.
  const bool is_open =
      number > max_elements || number < -max_elements ||
      (may_mean_open(number) && (number > 0) == (open_side > 0) &&
       op.guess_at_least(std::abs(number) - 1, extent, true,
                         fmt::format("whether the bound {} lies beyond the axis", number)));
  if (is_open) return number > 0 ? extent : -1;
  return number < 0 ? bound + extent : bound;
}

Range resolve_range(const OpContext& op, const Dim& extent, const Dim& start, const Dim& end,
                    int64_t step) {
  if (step == 0 || step == INT64_MIN) throw InputError("a slice cannot have a step of {}", step);
  // A longer step finds no second element either.
  step = std::clamp(step, -max_elements, max_elements);
  Builder& builder = op.builder();
  const int forwards = step > 0 ? 1 : -1;
  Dim first = from_front(op, start, extent, -forwards);
  Dim limit = from_front(op, end, extent, forwards);
  if (step < 0 && op.saved_before({3, 0})) {
    // An end of -1 was how Paddle 2 spelled "through the first element". No other bound that lay
    // before the axis stayed there, except the end of a write.
    first = max(first, 0);
    if (op.name().starts_with("strided_slice")) limit = max(limit, 0);
    const Dim is_open =
        end.is_constant() ? Dim(end == -1 ? 1 : 0) : 1 - min(max(end + 1, -1 - end), 1);
    limit = limit - is_open * (limit + 1);
  }
  // The count uses bounds that are clamped on one side only, so x[1:] and x[:-1] agree on it.
  if (step > 0) {
    const Dim begin = max(first, 0);
    const Dim span = max(min(limit, extent) - begin, 0);
    return {min(begin, extent), builder.shorten(ceil_div(span, step)), step};
  }
  const Dim begin = min(first, extent - 1);
  const Dim span = max(begin - max(limit, -1), 0);
  return {max(begin, -1), builder.shorten(ceil_div(span, -step)), step};
}

void lower_slice(OpContext& op) {
  const Value x = op.tensor(0);
  const SliceBounds bounds{op.attributes().integers("axes"), op.dims(1, "starts"),
                           op.dims(2, "ends"), op.integers(3, "strides"),
                           op.attributes().integers("decrease_axis")};
  op.set(read_ranges(x, resolve_ranges(op, x.shape(), bounds)));
}

void lower_crop(OpContext& op) {
  Value x = op.tensor(0);
  const std::vector<Dim> shape = op.dims(1, "shape");
  std::vector<Dim> offsets = op.dims(2, "offsets");
  if (offsets.empty()) offsets.resize(x.rank());
  require_count(shape.size(), x.rank(), "dims");
  require_count(offsets.size(), x.rank(), "offsets");
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim count = shape[axis] == -1 ? x.dim(axis) - offsets[axis] : shape[axis];
    x = slice(x, axis, offsets[axis], count);
  }
  op.set(x);
}

/// The shape of x[...], with the axes that `None` adds.
Shape indexed_shape(const std::vector<Range>& ranges, const std::vector<int64_t>& new_axes) {
  Shape shape;
  size_t added = 0;
  for (int64_t axis = 0; axis < std::ssize(ranges); ++axis) {
    for (; added < new_axes.size() && new_axes[added] <= axis; ++added) shape.emplace_back(1);
    if (!ranges[axis].is_dropped) shape.push_back(ranges[axis].count);
  }
  shape.resize(shape.size() + new_axes.size() - added, 1);
  return shape;
}

/// The starts, ends and steps are operands `first_bound` and the two after it.
void assign_to_slice(OpContext& op, Value values, size_t first_bound) {
  const Value x = op.tensor(0);
  const SliceBounds bounds{op.attributes().integers("axes"), op.dims(first_bound, "starts"),
                           op.dims(first_bound + 1, "ends"), op.integers(first_bound + 2, "steps"),
                           op.attributes().integers("decrease_axes")};
  const std::vector<Range> ranges = resolve_ranges(op, x.shape(), bounds);
  const Shape target = indexed_shape(ranges, op.attributes().integers("none_axes"));
  const int surplus_axes = std::max(values.rank() - static_cast<int>(target.size()), 0);
  values = reshape(values, dims_between(values.shape(), surplus_axes, values.rank()));
  op.set(write_ranges(x, ranges, broadcast_to(cast(values, x.dtype()), target)));
}

Value values_attribute(const OpContext& op, DType dtype) {
  const Attributes& attributes = op.attributes();
  const Attribute* values = attributes.find("values");
  const std::vector<double> reals = attributes.reals("values");
  const auto* integers = values ? std::get_if<std::vector<int64_t>>(values) : nullptr;
  if (reals.size() == 1) {
    return integers ? cast(integer_constant(op.builder(), DType::i64, integers->front()), dtype)
                    : cast(real_constant(op.builder(), DType::f64, reals.front()), dtype);
  }
  Tensor table = Tensor::zeros(dtype, {std::ssize(reals)});
  for (int64_t i = 0; i < std::ssize(reals); ++i) {
    integers ? table.set_integer(i, (*integers)[i]) : table.set_real(i, reals[i]);
  }
  return reshape(op.builder().literal(std::move(table)), to_shape(attributes.integers("shape")));
}

}  // namespace

std::vector<Range> resolve_ranges(const OpContext& op, const Shape& shape,
                                  const SliceBounds& bounds) {
  Builder& builder = op.builder();
  const int rank = static_cast<int>(shape.size());
  require_count(bounds.starts.size(), bounds.axes.size(), "starts");
  require_count(bounds.ends.size(), bounds.axes.size(), "ends");
  if (!bounds.steps.empty()) require_count(bounds.steps.size(), bounds.axes.size(), "steps");

  std::vector<Range> ranges;
  for (const Dim& extent : shape) ranges.push_back({0, extent});
  for (const int64_t axis : bounds.dropped_axes) {
    ranges[normalize_axis(axis, rank)].is_dropped = true;
  }
  for (size_t i = 0; i < bounds.axes.size(); ++i) {
    const int axis = normalize_axis(bounds.axes[i], rank);
    if (ranges[axis].is_dropped) {
      ranges[axis] = {checked_position(builder, bounds.starts[i], shape[axis]), 1, 1, true};
    } else {
      ranges[axis] = resolve_range(op, shape[axis], bounds.starts[i], bounds.ends[i],
                                   bounds.steps.empty() ? 1 : bounds.steps[i]);
    }
  }
  return ranges;
}

Value read_ranges(Value x, const std::vector<Range>& ranges) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Range& range = ranges[axis];
    x = slice(x, axis, range.count == 0 ? 0 : range.start, range.count, range.step);
  }
  return reshape(x, indexed_shape(ranges, {}));
}

Value write_ranges(Value x, const std::vector<Range>& ranges, Value patch) {
  Shape counts;
  for (const Range& range : ranges) counts.push_back(range.count);
  if (element_count(counts) == 0) return x;
  patch = reshape(patch, counts);

  std::vector<Dim> starts;
  std::vector<int64_t> steps;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Range& range = ranges[axis];
    if (range.step < 0) patch = flip(patch, axis);
    const Dim last = range.start + max(range.count - 1, 0) * range.step;
    starts.push_back(range.step < 0 ? max(last, 0) : range.start);
    steps.push_back(std::abs(range.step));
  }
  return insert(x, patch, starts, steps);
}

void add_slicing_ops(OpTable& table) {
  table.add("slice", lower_slice);
  table.add("strided_slice", lower_slice);
  table.add("crop", lower_crop);
  table.add("set_value", [](OpContext& op) {
    assign_to_slice(op, values_attribute(op, op.tensor(0).dtype()), 1);
  });
  table.add("set_value_with_tensor", [](OpContext& op) { assign_to_slice(op, op.tensor(1), 2); });
}

}  // namespace graphc::movement
