#include "ops/movement/resampling.h"

#include <span>

#include "ops/movement/axes.h"

namespace graphc::movement {
namespace {

/// `sources` holds the taps already chosen for the axes before `axes`.
Value sum_over_taps(Value x, std::span<const AxisTaps> axes, std::vector<GatherIndex> sources,
                    const Shape& shape) {
  if (axes.empty()) return gather(x, sources, shape);
  Value sum;
  for (const Tap& tap : axes.front().taps) {
    sources[axes.front().axis] = cast(tap.position, DType::i32);
    Value term = sum_over_taps(x, axes.subspan(1), sources, shape);
    if (tap.weight) term = cast(term, tap.weight.dtype()) * tap.weight;
    if (tap.inside) term = select(tap.inside, term, 0);
    sum = sum ? sum + term : term;
  }
  return sum;
}

// Keys' cubic, at distances up to 1 and from 1 to 2.
Value near_weight(Value t, double a) { return ((a + 2) * t - (a + 3)) * t * t + 1; }
Value far_weight(Value t, double a) { return ((a * t - 5 * a) * t + 8 * a) * t - 4 * a; }

Value filter_weight(Value distance, bool is_cubic) {
  if (!is_cubic) return maximum(1 - distance, 0);
  const Value far = select(distance < 2, far_weight(distance, -0.5), 0);
  const Value near = near_weight(distance, -0.5);
  return select(distance < 1, near, far);
}

}  // namespace

std::vector<Tap> linear_taps(Value coordinate) {
  const Value low = unary(Prim::floor, coordinate);
  const Value fraction = coordinate - low;
  return {{low, 1 - fraction}, {low + 1, fraction}};
}

std::vector<Tap> cubic_taps(Value coordinate) {
  const auto near = [](Value t) { return near_weight(t, -0.75); };
  const auto far = [](Value t) { return far_weight(t, -0.75); };
  const Value low = unary(Prim::floor, coordinate);
  const Value fraction = coordinate - low;
  return {{low - 1, far(fraction + 1)},
          {low, near(fraction)},
          {low + 1, near(1 - fraction)},
          {low + 2, far(2 - fraction)}};
}

Value resample(Value x, const std::vector<AxisTaps>& axes, const Shape& shape) {
  return axes.empty() ? x : sum_over_taps(x, axes, same_axes(x.rank()), shape);
}

Value resize_smoothly(Value x, int axis, const Dim& size, Value step, bool is_cubic) {
  Builder& builder = x.builder();
  const int radius = is_cubic ? 2 : 1;
  const Dim extent = x.dim(axis);
  const Dim longest_step = max(ceil_div(extent, max(size - 1, 1)), 1);
  const Dim taps = builder.shorten(min(extent, 2 * radius * longest_step + 1));

  step = cast(step, x.dtype());
  const Value width = maximum(step, 1);
  const Value reach = width * radius;
  const Value centre = (cast(positions(builder, size, 0, 2), x.dtype()) + 0.5) * step;
  const Value first = maximum(cast(centre - reach + 0.5, DType::i64), 0);
  const Value limit = cast(centre + reach + 0.5, DType::i64);
  const Value end = minimum(limit, size_value(builder, extent));
  const Value source = first + positions(builder, taps, 1, 2);
  const Value distance = unary(Prim::abs, cast(source, x.dtype()) - centre + 0.5) / width;
  const Value inside = source < end;
  const Value weights = select(inside, filter_weight(distance, is_cubic), 0);
  const Value shares = weights / reduce(Prim::reduce_sum, weights, {1}, true);

  const auto lined_up = [&](Value table) { return with_trailing_axes(table, x.rank() + 1 - axis); };
  const Value neighbours = take(x, axis, source);
  const Value terms = neighbours * lined_up(shares);
  return reduce(Prim::reduce_sum, select(lined_up(inside), terms, 0), {axis + 1}, false);
}

}  // namespace graphc::movement
