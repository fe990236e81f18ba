// Graham's fractional max pooling.

#include <cfloat>
#include <cmath>
#include <utility>
#include <vector>

#include "ops/formulas.h"
#include "ops/movement/axes.h"
#include "ops/movement/families.h"

namespace graphc::movement {
namespace {

/// Where the windows along one axis start and end. `size` is 0 if they tile the axis.
std::pair<Value, Value> fractional_windows(Value window, const Dim& extent, int64_t count,
                                           int64_t size, Value phase) {
  Builder& builder = window.builder();
  const auto real = [&](const Dim& dim) { return dim_value(builder, dim, DType::f32); };
  const Value step = real(extent - size) / (size > 0 ? count - 1 : count);
  if (size == 0) {
    // Keeps every window within one element of the mean size.
    const Dim least = floor_div(extent, count);
    const Value for_first = real(least + 2) / step - 1;
    phase = phase * minimum(for_first, real(extent + 1 - least) / step - (count - 1));
  }
  const Value origin = cast(phase * step, DType::i64);
  const auto start_of = [&](Value index) {
    return cast((cast(index, DType::f32) + phase) * step, DType::i64) - origin;
  };
  const Value start = start_of(window);
  const Value end = size > 0 ? start + size : start_of(window + 1);
  const Value limit = minimum(end, size_value(builder, extent));
  return {maximum(start, 0), limit};
}

void lower_fractional_max_pool(OpContext& op, int spatial_rank) {
  Builder& builder = op.builder();
  const Value x = to_float(op.tensor(0));
  require_rank(x, spatial_rank + 2, "the input");
  const std::vector<int64_t> counts = positive_attributes(op, "output_size", spatial_rank);
  std::vector<int64_t> sizes = op.attributes().integers("kernel_size");
  if (sizes.empty()) sizes.resize(spatial_rank);
  require_count(sizes.size(), spatial_rank, "kernel sizes");
  const double given_phase = op.attributes().real("random_u", 0);
  const Value phase = given_phase != 0 ? real_constant(builder, DType::f32, given_phase)
                                       : random_uniform(op.random_stream(), {}, DType::f32);

  const int rank = x.rank() + spatial_rank;
  Shape shape = x.shape();
  std::vector<GatherIndex> sources = same_axes(x.rank());
  Value inside = integer_constant(builder, DType::boolean, 1);
  Value numbers = size_value(builder, 0);
  for (int i = 0; i < spatial_rank; ++i) {
    const Dim extent = x.dim(2 + i);
    builder.require_at_least(sizes[i], 0);
    builder.require_at_least(extent, max(sizes[i], counts[i]));
    if (sizes[i] > 0 && counts[i] == 1) unsupported("one window of a given size");
    const auto [start, end] = fractional_windows(positions(builder, counts[i], 2 + i, rank), extent,
                                                 counts[i], sizes[i], phase);
    const Dim widest = sizes[i] > 0 ? sizes[i] : floor_div(extent, counts[i]) + 2;
    const Value position = start + positions(builder, widest, x.rank() + i, rank);
    sources[2 + i] = position;
    inside = inside & (position < end);
    numbers = numbers * size_value(builder, extent) + position;
    shape[2 + i] = counts[i];
    shape.push_back(widest);
  }
  const Value elements = gather(x, sources, shape);
  const Value candidates = select(inside & equal(elements, elements), elements, -HUGE_VAL);
  const Axes inner = axis_range(x.rank(), rank);
  const Value largest = maximum(reduce(Prim::reduce_max, candidates, inner, true), -FLT_MAX);
  const Value winners = select(equal(candidates, largest), numbers, INT32_MAX);
  shape.resize(x.rank());
  op.set(0, reshape(largest, shape));
  op.set(1, reduce(Prim::reduce_min, winners, inner, false));
}

}  // namespace

void add_fractional_pooling_ops(OpTable& table) {
  table.add("fractional_max_pool2d", [](OpContext& op) { lower_fractional_max_pool(op, 2); });
  table.add("fractional_max_pool3d", [](OpContext& op) { lower_fractional_max_pool(op, 3); });
}

}  // namespace graphc::movement
