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

}  // namespace

std::vector<Tap> linear_taps(Value coordinate) {
  const Value low = unary(Prim::floor, coordinate);
  const Value fraction = coordinate - low;
  return {{low, 1 - fraction}, {low + 1, fraction}};
}

std::vector<Tap> cubic_taps(Value coordinate) {
  constexpr double a = -0.75;
  const auto near = [](Value t) { return ((a + 2) * t - (a + 3)) * t * t + 1; };
  const auto far = [](Value t) { return ((a * t - 5 * a) * t + 8 * a) * t - 4 * a; };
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

}  // namespace graphc::movement
