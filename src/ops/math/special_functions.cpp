// Rare functions that are no primitives. They are computed in float64, whatever the dtype.

#include <numbers>

#include "ops/math/math_ops.h"

namespace graphc {
namespace {

using std::numbers::pi;

/// The coefficients start with the constant one.
Value polynomial(Value x, const std::vector<double>& coefficients) {
  Value sum = filled_like(x, coefficients.back());
  for (size_t i = coefficients.size() - 1; i-- > 0;) sum = fma(sum, x, coefficients[i]);
  return sum;
}

/// Winitzki's approximation, refined by Halley's method.
Value inverse_erf(Value y) {
  constexpr double shape = 0.147;
  const Value logarithm = unary(Prim::log1p, -square(y));
  const Value middle = 2 / (pi * shape) + logarithm / 2;
  const Value guess = sqrt(maximum(sqrt(square(middle) - logarithm / shape) - middle, 0));
  Value x = binary(Prim::copysign, guess, y);
  for (int step = 0; step < 3; ++step) {
    const Value error = unary(Prim::erf, x) - y;
    const Value slope = 2 * std::numbers::inv_sqrtpi * exp(-square(x));
    x = x - error / fma(x, error, slope);
  }
  return select(equal(abs(y), 1), y * infinity, x);
}

/// Reflects to positive numbers, recurs to 10 or more, and ends with the asymptotic series.
Value digamma(Value x) {
  constexpr int shift = 10;
  const Value is_reflected = x <= 0;
  const Value positive = select(is_reflected, 1 - x, x);
  const Value large = positive + shift;
  const Value series = polynomial(1 / square(large), {0, 1.0 / 12, -1.0 / 120, 1.0 / 252,
                                                      -1.0 / 240, 1.0 / 132, -691.0 / 32760});
  Value sum = log(large) - series;
  sum = sum - 0.5 / large;
  for (int i = 0; i < shift; ++i) sum = sum - 1 / (positive + i);

  const Value fraction = x - unary(Prim::floor, x);
  const Value reflected = sum - pi / unary(Prim::tan, pi * fraction);
  return select(is_reflected, select(equal(fraction, 0), not_a_number, reflected), sum);
}

/// exp(-|x|) times the modified Bessel function of order 0 or 1: the power series below 20, and
/// the asymptotic one above.
Value scaled_bessel(Value x, int order) {
  std::vector<double> near = {1};
  for (int k = 1; k < 40; ++k) near.push_back(near.back() / (k * (k + order)));
  std::vector<double> far = {1};
  for (int k = 1; k < 16; ++k) {
    far.push_back(far.back() * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k));
  }
  const Value size = abs(x);
  const Value series = polynomial(square(size) / 4, near);
  Value small = series * exp(-size);
  if (order == 1) small = small * size / 2;
  const Value expansion = polynomial(1 / size, far);
  const Value large = expansion * rsqrt(2 * pi * size);
  const Value result = select(size < 20, small, large);
  return order == 1 ? binary(Prim::copysign, result, x) : result;
}

}  // namespace

void add_special_functions(OpTable& table) {
  const auto add = [&](const char* name, Value (*formula)(Value)) {
    table.add(name, [formula](OpContext& op) { op.set(formula(cast(op.tensor(0), DType::f64))); });
  };
  add("erfinv", inverse_erf);
  add("digamma", digamma);
  add("i0e", [](Value x) { return scaled_bessel(x, 0); });
  add("i1e", [](Value x) { return scaled_bessel(x, 1); });
  add("i0", [](Value x) { return scaled_bessel(x, 0) * exp(abs(x)); });
  add("i1", [](Value x) { return scaled_bessel(x, 1) * exp(abs(x)); });
}

}  // namespace graphc
