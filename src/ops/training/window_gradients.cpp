#include <cmath>

#include "ops/movement/axes.h"
#include "ops/movement/interpolation.h"
#include "ops/movement/pooling.h"
#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

// Pooling and interpolation read each input element from a few neighbouring outputs. So the
// gradient of an element is a short sum over those candidates, and needs no scatter.
namespace graphc::training {
namespace {

using namespace movement;

/// The pairs of an input element and a candidate output: the input's axes, then one axis of
/// candidates for each axis that was added.
class Candidates {
public:
  Candidates(Builder& builder, const Shape& input, size_t axis_count)
      : builder_(builder),
        input_rank_(static_cast<int>(input.size())),
        rank_(input_rank_ + static_cast<int>(axis_count)),
        shape_(input),
        sources_(same_axes(input_rank_)) {}

  Value input_position(int axis) const { return positions(builder_, shape_[axis], axis, rank_); }

  /// Takes `count` outputs from `first` on, moved as needed to lie among all `outputs`.
  /// Returns their positions.
  Value add_axis(int axis, Value first, const Dim& count, const Dim& outputs) {
    const Dim band = builder_.shorten(min(count, outputs));
    const Value start = minimum(maximum(first, 0), size_value(builder_, outputs - band));
    const Value position = start + positions(builder_, band, std::ssize(shape_), rank_);
    shape_.push_back(band);
    sources_[axis] = position;
    return position;
  }

  /// Each candidate's element of a tensor that is shaped like the output.
  Value read(Value per_output) const { return gather(per_output, sources_, shape_); }

  Value sum(Value terms) const {
    return sum_of(broadcast_to(terms, shape_), axis_range(input_rank_, rank_), false);
  }

  /// `x`, which broadcasts to the input's shape, lined up with the pairs.
  Value lined_up(Value x) const { return with_trailing_axes(x, rank_); }

private:
  Builder& builder_;
  int input_rank_;
  int rank_;
  Shape shape_;
  std::vector<GatherIndex> sources_;
};

/// Adds the windows that may cover each position, and returns whether each does.
Value add_windows(Candidates& candidates, const PoolAxis& pool) {
  const Value position = candidates.input_position(pool.axis);
  const auto value = [&](const Dim& dim) { return size_value(position.builder(), dim); };
  if (pool.is_adaptive) {
    const Value extent = value(pool.extent);
    const Value count = value(pool.count);
    const Value window = candidates.add_axis(pool.axis, position * count / extent,
                                             ceil_div(pool.count, pool.extent) + 1, pool.count);
    return (window * extent < (position + 1) * count) & (position * count < (window + 1) * extent);
  }
  const Value padded = position + value(pool.before);
  const Dim most = ceil_div(pool.size, pool.stride);
  const Value first = padded / pool.stride - value(most - 1);
  const Value start = candidates.add_axis(pool.axis, first, most, pool.count) * pool.stride;
  return (start <= padded) & (padded < start + value(pool.size));
}

/// Each element's index within its image.
Value image_indices(Value x, const std::vector<PoolAxis>& axes) {
  Value index = size_value(x.builder(), 0);
  for (const PoolAxis& pool : axes) {
    index = index * size_value(x.builder(), pool.extent) +
            positions(x.builder(), pool.extent, pool.axis, x.rank());
  }
  return cast(index, DType::i32);
}

/// Sums `per_window` over the windows that cover each element or, if `winners` is given, over
/// those that it won.
Value unpool(Value x, const std::vector<PoolAxis>& axes, Value per_window, Value winners = {}) {
  Candidates candidates(x.builder(), x.shape(), axes.size());
  Value counts = integer_constant(x.builder(), DType::boolean, 1);
  for (const PoolAxis& pool : axes) counts = counts & add_windows(candidates, pool);
  if (winners) {
    counts = equal(candidates.read(winners), candidates.lined_up(image_indices(x, axes)));
  }
  return candidates.sum(only_where(counts, candidates.read(per_window)));
}

/// The image index of the first element of each window that equals its maximum.
Value first_maxima(Value x, const std::vector<PoolAxis>& axes, Value maxima) {
  const PoolWindows windows = pool_windows(widen(x), axes, -HUGE_VAL);
  const Value indices = pool_windows(image_indices(x, axes), axes, INT32_MAX).elements;
  const Value pooled = reshape(maxima, windows.pooled_shape);
  const Value is_maximum = equal(windows.elements, with_trailing_axes(pooled, indices.rank()));
  const Value first =
      reduce(Prim::reduce_min, select(is_maximum, indices, INT32_MAX), windows.inner_axes, false);
  return reshape(first, windows.pooled_shape);
}

std::vector<PoolAxis> pooled_axes(const OpContext& op, int spatial_rank) {
  require_rank(op.tensor(0), spatial_rank + 2, "the input");
  return pool_axes(op, op.tensor(0).shape(), op.dims(3, "kernel_size"));
}

void pool_grad(OpContext& op, int spatial_rank) {
  const Value x = op.tensor(0);
  const Value dy = widen(op.tensor(2));
  const std::vector<PoolAxis> axes = pooled_axes(op, spatial_rank);
  const std::string type = op.attributes().text("pooling_type");
  if (type == "max") {
    op.set(unpool(x, axes, dy, first_maxima(x, axes, op.tensor(1))));
  } else if (type == "avg") {
    const bool exclusive = op.attributes().flag("exclusive", true);
    op.set(
        unpool(x, axes, dy / pool_divisors(op.builder(), axes, x.rank(), exclusive, dy.dtype())));
  } else {
    unsupported("the pooling type '" + type + "'");
  }
}

void max_pool_with_index_grad(OpContext& op, int spatial_rank) {
  const Value winners = cast(op.tensor(1), DType::i32);
  op.set(unpool(op.tensor(0), pooled_axes(op, spatial_rank), op.tensor(2), winners));
}

/// Undoes the resizing of one axis, from the extent that `dy` has to `extent`.
Value unresize(Value dy, const AxisTaps& resized, const Dim& extent) {
  Builder& builder = dy.builder();
  const Dim outputs = dy.dim(resized.axis);
  Candidates candidates(builder, with_dim(dy.shape(), resized.axis, extent), 1);
  const Value position = candidates.input_position(resized.axis);

  // An output's taps lie within `reach` inputs of where plain scaling would put it. The ways to
  // align the two ends move that by less than `slack` outputs.
  const int64_t reach = std::ssize(resized.taps) / 2 + 1;
  constexpr int64_t slack = 2;
  const Value first =
      (position - reach) * size_value(builder, outputs) / size_value(builder, extent);
  const Dim count = ceil_div(2 * reach * outputs, extent) + 2 * slack + 1;
  const Value output = candidates.add_axis(resized.axis, first - slack, count, outputs);

  const auto at_output = [&](Value vector) { return gather(vector, {output}, output.shape()); };
  Value weight = scalar_like(dy, 0);
  for (const Tap& tap : resized.taps) {
    const Value source = cast(at_output(tap.position), DType::i64);
    const Value reads_it =
        equal(minimum(maximum(source, 0), size_value(builder, extent - 1)), position);
    const Value share =
        tap.weight ? cast(at_output(tap.weight), weight.dtype()) : scalar_like(dy, 1);
    weight = weight + only_where(reads_it, share);
  }
  return candidates.sum(only_where(not_equal(weight, 0), weight * candidates.read(dy)));
}

void interpolation_grad(OpContext& op) {
  const Value x = op.tensor(0);
  if (op.has(1) && (op.has(3) || !op.attributes().reals("scale").empty())) {
    unsupported("both a tensor of sizes and scales");
  }
  Value dy = op.tensor(4);
  require_rank(dy, x.rank(), "the gradient");
  for (const AxisTaps& resized : interpolation_taps(op)) {
    dy = unresize(dy, resized, x.dim(resized.axis));
  }
  op.set(reshape(dy, x.shape()));
}

}  // namespace

void add_window_gradients(OpTable& table) {
  table.add("pool2d_grad", [](OpContext& op) { pool_grad(op, 2); });
  table.add("pool3d_grad", [](OpContext& op) { pool_grad(op, 3); });
  table.add("max_pool2d_with_index_grad", [](OpContext& op) { max_pool_with_index_grad(op, 2); });
  table.add("max_pool3d_with_index_grad", [](OpContext& op) { max_pool_with_index_grad(op, 3); });
  for (const std::string method : {"nearest", "linear", "bilinear", "trilinear", "bicubic"}) {
    table.add(method + "_interp_grad", interpolation_grad);
  }
}

}  // namespace graphc::training
