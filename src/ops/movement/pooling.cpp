#include "ops/movement/pooling.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ops/movement/axes.h"
#include "ops/movement/families.h"
#include "ops/movement/window_padding.h"

namespace graphc::movement {
namespace {

PoolAxis whole_axis(int axis, const Dim& extent) { return {axis, extent, 1, false, extent}; }

bool is_whole(const PoolAxis& pool) {
  return pool.count == 1 && pool.size == pool.extent && pool.before == 0;
}

PoolAxis adaptive_axis(Builder& builder, int axis, const Dim& extent, const Dim& count) {
  if (count == 1) return whole_axis(axis, extent);
  builder.require_at_least(count, 1);
  const std::optional<Dim> size = exact_quotient(extent, count);
  if (size && size->is_constant() && size->constant() > 0) {
    return {axis, extent, count, false, *size, size->constant()};
  }
  return {axis, extent, count, true, size.value_or(floor_div(extent + 2 * count - 2, count))};
}

PoolAxis sliding_axis(const OpContext& op, PoolAxis pool) {
  Builder& builder = op.builder();
  builder.require_at_least(pool.size, 1);
  const int64_t rounding = op.attributes().flag("ceil_mode") ? pool.stride - 1 : 0;
  const Dim slack = pool.extent + pool.before + pool.after - pool.size + rounding;
  pool.count = floor_div(slack, pool.stride) + 1;
  // Paddle's division truncates, so an input that is a little too small still has one window.
  const bool may_be_too_small = !pads_to_same_size(op) && pool.stride > 1 &&
                                !provably_at_least(slack + 1, pool.extent) &&
                                !provably_at_least(slack, 0);
  builder.require_at_least(slack, 1 - pool.stride);
  if (may_be_too_small) pool.count = max(pool.count, 1);
  if (pads_to_same_size(op) && rounding == 0) pool.count = ceil_div(pool.extent, pool.stride);

  const Dim overhang = (pool.count - 1) * pool.stride + pool.size - pool.before - pool.extent;
  if (overhang.is_constant()) {
    pool.after = max(overhang, 0);
  } else {
    pool.after = pool.after + rounding + (may_be_too_small ? pool.stride - 1 : 0);
  }
  pool.count = builder.shorten(pool.count);
  return pool;
}

struct Interval {
  Value start;
  Value end;
};

/// Each window's positions in the input, padding included, along axis `pool.axis` of `rank`.
Interval window_intervals(Builder& builder, const PoolAxis& pool, int rank) {
  const Value window = positions(builder, pool.count, pool.axis, rank);
  if (!pool.is_adaptive) {
    const Value start = window * pool.stride - size_value(builder, pool.before);
    return {start, start + size_value(builder, pool.size)};
  }
  const Value extent = size_value(builder, pool.extent);
  const Value count = size_value(builder, pool.count);
  return {window * extent / count, ((window + 1) * extent + count - 1) / count};
}

/// Replaces each adaptive axis by its windows, and adds a last axis within each.
Value adaptive_windows(Value x, const std::vector<PoolAxis>& axes, Operand fill) {
  Builder& builder = x.builder();
  const int rank = x.rank() + static_cast<int>(axes.size());
  Shape shape = x.shape();
  std::vector<GatherIndex> sources = same_axes(x.rank());
  Value inside;
  for (const PoolAxis& pool : axes) {
    const Interval interval = window_intervals(builder, pool, rank);
    const Value position = interval.start + positions(builder, pool.size, std::ssize(shape), rank);
    sources[pool.axis] = position;
    inside = inside ? inside & (position < interval.end) : position < interval.end;
    shape[pool.axis] = pool.count;
    shape.push_back(pool.size);
  }
  return select(inside, gather(x, sources, shape), fill);
}

Value reduce_windows(Prim prim, const PoolWindows& windows) {
  return reshape(reduce(prim, windows.elements, windows.inner_axes, false), windows.pooled_shape);
}

Value float_input(const OpContext& op, int spatial_rank) {
  const Value x = op.tensor(0);
  require_rank(x, spatial_rank + 2, "the input");
  if (!is_float(x.dtype())) unsupported("pooling of integers");
  return widen(x);
}

/// Large windows that overlap much are reduced one axis at a time: 13 + 13 reads, not 13 * 13.
Value reduce_pool(Prim prim, Value x, const std::vector<PoolAxis>& axes, Operand fill) {
  const bool separates = std::ranges::all_of(axes, [](const PoolAxis& pool) {
    return !pool.is_adaptive && !is_whole(pool) &&
           provably_at_least(pool.size, 3 * pool.stride + 3);
  });
  if (!separates) return reduce_windows(prim, pool_windows(x, axes, fill));
  for (const PoolAxis& pool : axes) x = reduce_windows(prim, pool_windows(x, {pool}, fill));
  return x;
}

/// Paddle starts each maximum from the lowest finite float.
Value max_pool(Value x, const std::vector<PoolAxis>& axes) {
  return maximum(reduce_pool(Prim::reduce_max, x, axes, -HUGE_VAL), -FLT_MAX);
}

Value sum_pool(Value x, const std::vector<PoolAxis>& axes) {
  return reduce_pool(Prim::reduce_sum, x, axes, 0);
}

void lower_pool(OpContext& op, int spatial_rank) {
  const Attributes& attributes = op.attributes();
  const Value x = float_input(op, spatial_rank);
  const std::vector<PoolAxis> axes = pool_axes(op, x.shape(), op.dims(1, "kernel_size"));
  const std::string type = attributes.text("pooling_type");
  const double norm = attributes.real("norm_type", 0);
  if (type == "avg") {
    const bool exclusive = attributes.flag("exclusive", true);
    op.set(sum_pool(x, axes) / pool_divisors(op.builder(), axes, x.rank(), exclusive, x.dtype()));
  } else if (type == "max" || norm == HUGE_VAL) {
    if (attributes.flag("adaptive") && !attributes.flag("global_pooling")) {
      unsupported("Paddle does not define an adaptive maximum for this op");
    }
    op.set(max_pool(x, axes));
  } else if (type == "lp" && norm != 0) {
    op.set(binary(Prim::pow, sum_pool(binary(Prim::pow, x, norm), axes), 1 / norm));
  } else {
    unsupported("the pooling type '" + type + "'");
  }
}

/// The index is that of the first maximum in the flattened image, or -1. NaNs never win.
void lower_max_pool_with_index(OpContext& op, int spatial_rank) {
  const Value input = float_input(op, spatial_rank);
  const Value x = select(equal(input, input), input, -HUGE_VAL);
  const std::vector<PoolAxis> axes = pool_axes(op, x.shape(), op.dims(1, "kernel_size"));
  const Value largest = max_pool(x, axes);
  op.set(0, largest);
  if (!op.is_used(1)) return;

  const Shape image = dims_between(x.shape(), 2, x.rank());
  const Value flat = cast(iota(op.builder(), {element_count(image)}, 0), DType::i32);
  const Value numbers = pool_windows(reshape(flat, joined({{1, 1}, image})), axes, 0).elements;
  PoolWindows windows = pool_windows(x, axes, -HUGE_VAL);
  const Value is_largest =
      equal(windows.elements, with_trailing_axes(largest, windows.elements.rank()));
  windows.elements = select(is_largest, numbers, INT32_MAX);
  op.set(1, select(largest > -FLT_MAX, reduce_windows(Prim::reduce_min, windows), -1));
}

void lower_maxout(OpContext& op) {
  const Value x = op.tensor(0);
  const int axis = normalize_axis(op.attributes().integer("axis", 1), x.rank());
  const int64_t groups = positive_attribute(op, "groups");
  const Dim channels = divide_evenly(op.builder(), x.dim(axis), groups);
  op.set(max_pool(widen(x), {{axis, x.dim(axis), channels, false, groups, groups}}));
}

}  // namespace

std::vector<PoolAxis> pool_axes(const OpContext& op, const Shape& input, const Shape& kernel) {
  const int rank = static_cast<int>(input.size()) - 2;
  const int first_axis = is_channel_last(op) ? 1 : 2;
  const Shape extents = dims_between(input, first_axis, first_axis + rank);
  std::vector<PoolAxis> axes;
  if (op.attributes().flag("global_pooling")) {
    const bool is_ambiguous = op.attributes().flag("adaptive") && kernel != Shape(rank, 1);
    if (is_ambiguous) unsupported("pooling that is both global and adaptive");
    for (int i = 0; i < rank; ++i) axes.push_back(whole_axis(first_axis + i, extents[i]));
    return axes;
  }
  require_count(kernel.size(), rank, "kernel sizes");
  if (op.attributes().flag("adaptive")) {
    for (int i = 0; i < rank; ++i) {
      axes.push_back(adaptive_axis(op.builder(), first_axis + i, extents[i], kernel[i]));
    }
    return axes;
  }
  const std::vector<int64_t> strides = positive_attributes(op, "strides", rank);
  const std::vector<Padding> padding = window_padding(op, extents, kernel, strides);
  for (int i = 0; i < rank; ++i) {
    axes.push_back(sliding_axis(op, {first_axis + i, extents[i], 0, false, kernel[i], strides[i],
                                     padding[i].before, padding[i].after}));
  }
  return axes;
}

PoolWindows pool_windows(Value x, const std::vector<PoolAxis>& axes, Operand fill) {
  PoolWindows windows{x, {}, x.shape()};
  Shape before(x.rank(), 0), after(x.rank(), 0);
  std::vector<PoolAxis> sliding, adaptive;
  for (const PoolAxis& pool : axes) {
    windows.pooled_shape[pool.axis] = pool.count;
    if (is_whole(pool)) {
      windows.inner_axes.push_back(pool.axis);
    } else {
      (pool.is_adaptive ? adaptive : sliding).push_back(pool);
      before[pool.axis] = pool.before;
      after[pool.axis] = pool.after;
    }
  }
  Value elements = pad(x, before, after, fill);
  for (const PoolAxis& pool : sliding) {
    elements = window(elements, pool.axis, pool.count, pool.size, pool.stride);
  }
  if (!adaptive.empty()) elements = adaptive_windows(elements, adaptive, fill);
  for (int axis = x.rank(); axis < elements.rank(); ++axis) windows.inner_axes.push_back(axis);
  windows.elements = elements;
  return windows;
}

Value pool_divisors(Builder& builder, const std::vector<PoolAxis>& axes, int rank, bool exclusive,
                    DType dtype) {
  Value divisors = size_value(builder, 1);
  for (const PoolAxis& pool : axes) {
    // Where padding counts, Paddle takes the amount before the input for both sides.
    const Dim counted_padding = exclusive ? 0 : pool.before;
    if (!pool.is_adaptive && pool.before == counted_padding &&
        provably_at_least(counted_padding, pool.after)) {
      divisors = divisors * size_value(builder, pool.size);
      continue;
    }
    const Interval interval = window_intervals(builder, pool, rank);
    const Value end = minimum(interval.end, size_value(builder, pool.extent + counted_padding));
    divisors = divisors * (end - (exclusive ? maximum(interval.start, 0) : interval.start));
  }
  return cast(divisors, dtype);
}

void add_pooling_ops(OpTable& table) {
  table.add("pool2d", [](OpContext& op) { lower_pool(op, 2); });
  table.add("pool3d", [](OpContext& op) { lower_pool(op, 3); });
  table.add("lp_pool2d", [](OpContext& op) { lower_pool(op, 2); });
  table.add("max_pool2d_with_index", [](OpContext& op) { lower_max_pool_with_index(op, 2); });
  table.add("max_pool3d_with_index", [](OpContext& op) { lower_max_pool_with_index(op, 3); });
  table.add("maxout", lower_maxout);
}

}  // namespace graphc::movement
