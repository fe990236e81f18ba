// The math library that NVRTC inlines, against the host's in a wider type.
#include <cmath>
#include <limits>
#include <random>

#include "rig.h"
#include "testing/catch.h"

namespace graphc::emulator {
namespace {

using Exact = long double;

struct MathFunction {
  std::string name;
  int arity;
  Exact (*exact)(Exact, Exact);
  double ulps;
  /// Results below this are held to the absolute error that it would be allowed.
  double least_magnitude = 0;
};

Exact inverse_erf(Exact y) {
  if (!(std::fabs(y) < 1)) return std::fabs(y) == 1 ? y * INFINITY : NAN;
  const Exact size = std::fabs(y);
  Exact x = 0;
  for (int step = 0; step < 80; ++step) {
    const Exact excess = size < 0.5 ? std::erf(x) - size : (1 - size) - std::erfc(x);
    x -= excess * std::exp(x * x) * std::sqrt(std::acos(-1.0L)) / 2;
  }
  return std::copysign(x, y);
}

#define UNARY(name, ...)                                               \
  {                                                                    \
#name, 1, [](Exact x, Exact) { return std::name(x); }, __VA_ARGS__ \
  }
#define BINARY(name, ...)                                                   \
  {                                                                         \
#name, 2, [](Exact x, Exact y) { return std::name(x, y); }, __VA_ARGS__ \
  }

// A bound of half an ulp asks for correct rounding.
template <typename T>
std::vector<MathFunction> math_functions() {
  return {
      UNARY(exp, 2),
      UNARY(exp2, 2),
      UNARY(expm1, 2),
      UNARY(log, 2),
      UNARY(log1p, 2),
      UNARY(log2, 2),
      UNARY(log10, 3),
      UNARY(sqrt, 0.5),
      UNARY(cbrt, 2),
      UNARY(sin, 2),
      UNARY(cos, 2),
      UNARY(tan, 4),
      UNARY(asin, 3),
      UNARY(acos, 3),
      UNARY(atan, 3),
      UNARY(sinh, 3),
      UNARY(cosh, 3),
      UNARY(tanh, 3),
      UNARY(asinh, 4),
      UNARY(acosh, 4),
      UNARY(atanh, 4),
      UNARY(erf, 3),
      UNARY(erfc, 5),
      UNARY(lgamma, 8, 8),
      UNARY(rint, 0),
      UNARY(round, 0),
      UNARY(floor, 0),
      UNARY(ceil, 0),
      UNARY(trunc, 0),
      UNARY(fabs, 0),
      BINARY(pow, 4),
      BINARY(atan2, 3),
      BINARY(hypot, 3),
      BINARY(fmod, 0),
      BINARY(copysign, 0),
      BINARY(remainder, 0),
      BINARY(fmax, 0),
      BINARY(fmin, 0),
      {"rsqrt", 1, [](Exact x, Exact) { return 1 / std::sqrt(x); }, 2},
      {"erfinv", 1, [](Exact x, Exact) { return inverse_erf(x); }, 6},
      {"nextafter", 2, [](Exact x, Exact y) -> Exact { return std::nextafter(T(x), T(y)); }, 0},
  };
}

template <typename T>
struct Samples {
  std::vector<T> x;
  std::vector<T> y;
};

/// Every pair of special values, and then random ones of all sizes, so that warps diverge.
template <typename T>
Samples<T> samples() {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> special = {0,
                                  -T{0},
                                  1,
                                  -1,
                                  0.5,
                                  -2.5,
                                  3,
                                  Limits::max() / 2,
                                  Limits::min(),
                                  Limits::denorm_min(),
                                  INFINITY,
                                  -INFINITY,
                                  NAN};
  Samples<T> all;
  for (const T x : special) {
    all.x.insert(all.x.end(), special.size(), x);
    all.y.insert(all.y.end(), special.begin(), special.end());
  }
  std::mt19937_64 random(1);
  const auto draw = [&] {
    const int exponents[] = {0,
                             2,
                             4,
                             7,
                             static_cast<int>(random() % 48) - 24,
                             static_cast<int>(random() % Limits::max_exponent),
                             -static_cast<int>(random() % Limits::max_exponent)};
    const double fraction = std::uniform_real_distribution(-1.0, 1.0)(random);
    return static_cast<T>(std::ldexp(fraction, exponents[random() % std::size(exponents)]));
  };
  while (all.x.size() < 2048) {
    all.x.push_back(draw());
    all.y.push_back(draw());
  }
  return all;
}

template <typename T>
double ulps_between(T actual, Exact exact, double least_magnitude) {
  const auto rounded = static_cast<T>(exact);
  if (actual == rounded || (std::isnan(actual) && std::isnan(rounded))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(rounded)) return INFINITY;
  const T size = std::max<T>(std::fabs(rounded), least_magnitude);
  return static_cast<double>(std::fabs(actual - exact) / (std::nextafter(size, INFINITY) - size));
}

std::string math_kernels(const std::vector<MathFunction>& functions, bool is_float) {
  std::string source;
  for (const MathFunction& function : functions) {
    source += fmt::format(
        "KERNEL k_{0}(const {1}* __restrict__ x, const {1}* __restrict__ y, {1}* out) {{"
        "  out[i] = {0}{2}(x[i]{3}); }}\n",
        function.name, is_float ? "float" : "double", is_float ? "f" : "",
        function.arity == 2 ? ", y[i]" : "");
  }
  return source;
}

template <typename T>
void check_functions(const std::vector<MathFunction>& functions, const Samples<T>& inputs,
                     const std::string& arch, bool fast_math) {
  const std::string ptx = compile_ptx(math_kernels(functions, sizeof(T) == 4), arch, fast_math);
  const size_t count = inputs.x.size();
  for (const MathFunction& function : functions) {
    Rig rig;
    const Argument out = rig.allocate<T>(count);
    rig.run({"k_" + function.name, ptx}, {count / 64}, {64},
            {rig.upload(inputs.x), rig.upload(inputs.y), out});
    const std::vector<T> actual = rig.download<T>(out, count);
    size_t worst = 0;
    double most_ulps = 0;
    for (size_t i = 0; i < count; ++i) {
      const double ulps = ulps_between(actual[i], function.exact(inputs.x[i], inputs.y[i]),
                                       function.least_magnitude);
      if (ulps > most_ulps) worst = i;
      most_ulps = std::max(most_ulps, ulps);
    }
    INFO(fmt::format("{} on {}: ({}, {}) gives {}", function.name, arch, inputs.x[worst],
                     inputs.y[worst], actual[worst]));
    CHECK(most_ulps <= function.ulps);
  }
}

TEST_CASE("the float math library is accurate") {
  const char* arch = GENERATE(oldest_arch, newest_arch);
  check_functions(math_functions<float>(), samples<float>(), arch, false);
}

TEST_CASE("the double math library is accurate") {
  const char* arch = GENERATE(oldest_arch, newest_arch);
  check_functions(math_functions<double>(), samples<double>(), arch, false);
}

TEST_CASE("the fast math library is close for moderate arguments") {
  std::vector<MathFunction> functions = math_functions<float>();
  for (MathFunction& function : functions) {
    if (function.ulps == 0) continue;
    function.ulps = 16;
    function.least_magnitude = std::max(function.least_magnitude, 1.0);
  }
  const Samples<float> inputs = {tabulate<float>(512, [](int i) { return 0.013 * (i + 1); }),
                                 tabulate<float>(512, [](int i) { return i % 7 * 0.7 - 2; })};
  check_functions(functions, inputs, "sm_90", true);
}

}  // namespace
}  // namespace graphc::emulator
