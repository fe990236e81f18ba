// Floating-point arithmetic. The 16-bit types are computed in double and rounded once.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/rounding.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

/// min and max, which order -0 below +0.
template <bool IsMax, bool KeepsNan>
struct Extreme {
  template <typename T>
  T operator()(T a, T b) const {
    const auto a_bits = std::bit_cast<BitsOf<T>>(a);
    const auto b_bits = std::bit_cast<BitsOf<T>>(b);
    const T tied = std::bit_cast<T>(IsMax ? a_bits & b_bits : a_bits | b_bits);
    const T ordered = a == b ? tied : ((IsMax ? a > b : a < b) ? a : b);
    if constexpr (KeepsNan) return std::isunordered(a, b) ? a + b : ordered;
    return std::isnan(b) ? a : ordered;
  }
};

/// Within 1 ulp. The math library's exp2f would do, but its calls cannot be vectorised.
constexpr auto power_of_two = [](float x) {
  constexpr float integer_shifter = 0x1.8p23F;
  const float clamped = x < -160 ? -160 : (x > 160 ? 160 : x);
  const float shifted = clamped + integer_shifter;
  const float fraction = clamped - (shifted - integer_shifter);

  const auto term = [](int power) {
    double coefficient = 1;
    for (int i = 1; i <= power; ++i) coefficient *= std::numbers::ln2 / i;
    return static_cast<float>(coefficient);
  };
  constexpr float series[] = {term(7), term(6), term(5), term(4), term(3), term(2), term(1), 1};
  float sum = 0;
#pragma GCC unroll 8
  for (const float coefficient : series) sum = std::fma(sum, fraction, coefficient);

  // Scaling in two halves reaches the subnormals and infinity.
  const auto exponent = static_cast<int32_t>(std::bit_cast<uint32_t>(shifted) -
                                             std::bit_cast<uint32_t>(integer_shifter));
  const auto scale = [](int32_t power) { return std::bit_cast<float>((127U + power) << 23); };
  return sum * scale(exponent >> 1) * scale(exponent - (exponent >> 1));
};

/// A multiply-add of 16-bit values. Their product is exact in double, and the sum is rounded to
/// odd, so that narrowing it rounds the exact result.
constexpr auto short_fma = [](double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double from_c = sum - product;
  const double lost = (product - (sum - from_c)) + (c - from_c);
  if (lost == 0 || std::isnan(lost) || (std::bit_cast<uint64_t>(sum) & 1) != 0) return sum;
  return std::nextafter(sum, lost * std::numeric_limits<double>::infinity());
};

/// The quick double approximations read and write only the upper word.
double upper_word(double value) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 32 << 32);
}

constexpr auto reciprocal = [](auto x) { return 1 / x; };
constexpr auto square_root = [](auto x) { return std::sqrt(x); };

std::optional<Operation> approximation(std::string_view opcode, Type type, bool flushes) {
  if (type.is_16_bit_float()) {
    if (opcode == "ex2") return lanewise<double>([](double x) { return std::exp2(x); });
    if (opcode == "tanh") return lanewise<double>([](double x) { return std::tanh(x); });
    return std::nullopt;
  }
  if (type == f64 && flushes && opcode == "rcp") {
    return lanewise<double>([](double x) { return upper_word(1 / upper_word(x)); });
  }
  if (type == f64 && flushes && opcode == "rsqrt") {
    return lanewise<double>([](double x) { return upper_word(1 / std::sqrt(upper_word(x))); });
  }
  if (opcode == "rsqrt") {
    return on_floats<1>(type.is_wide(),
                        []<typename T>(T x) { return static_cast<T>(1 / std::sqrt(double{x})); });
  }
  if (type != f32) return std::nullopt;
  if (opcode == "rcp") return lanewise<float>(reciprocal);
  if (opcode == "sqrt") return lanewise<float>(square_root);
  if (opcode == "ex2") return lanewise<float>(power_of_two);
  if (opcode == "lg2") return lanewise<float>([](float x) { return std::log2(x); });
  if (opcode == "sin") return lanewise<float>([](float x) { return std::sin(x); });
  if (opcode == "cos") return lanewise<float>([](float x) { return std::cos(x); });
  if (opcode == "tanh") return lanewise<float>([](float x) { return std::tanh(x); });
  if (opcode != "div") return std::nullopt;
  // The reciprocal of a huge divisor is flushed to zero.
  return on_type<2, float>(
      [](float a, float b) { return std::fabs(b) > 0x1p126F ? a * (0 / b) : a / b; });
}

std::optional<Operation> rounding_operation(std::string_view opcode, Type type) {
  const bool wide = type != f32;
  if (opcode == "add") return on_floats<2>(wide, std::plus());
  if (opcode == "sub") return on_floats<2>(wide, std::minus());
  if (opcode == "mul") return on_floats<2>(wide, std::multiplies());
  if (opcode == "div") return on_floats<2>(wide, std::divides());
  if (opcode == "rcp") return on_floats<1>(wide, reciprocal);
  if (opcode == "sqrt") return on_floats<1>(wide, square_root);
  if (opcode != "fma" && opcode != "mad") return std::nullopt;
  if (type.is_16_bit_float()) return on_type<3, double>(short_fma);
  return on_floats<3>(wide, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
}

template <bool IsMax>
Operation extreme(Instruction& in, bool wide) {
  return in.take("NaN") ? on_floats<2>(wide, Extreme<IsMax, true>())
                        : on_floats<2>(wide, Extreme<IsMax, false>());
}

std::optional<Operation> choose_operation(Instruction& in, Type type, bool flushes) {
  const std::string_view opcode = in.opcode();
  const bool wide = type != f32;
  if (in.take("approx")) return approximation(opcode, type, flushes);
  if (const std::optional<Operation> operation = rounding_operation(opcode, type)) {
    if (opcode == "div" && in.take("full")) return operation;
    const Rounding rounding = take_rounding(in).value_or(Rounding::nearest);
    if (type.is_16_bit_float() && rounding != Rounding::nearest) return std::nullopt;
    return rounded(*operation, rounding);
  }
  if (opcode == "min") return extreme<false>(in, wide);
  if (opcode == "max") return extreme<true>(in, wide);
  if (opcode == "abs") return on_floats<1>(wide, [](auto x) { return std::fabs(x); });
  if (opcode == "neg") return on_floats<1>(wide, std::negate());
  if (opcode != "copysign") return std::nullopt;
  return on_floats<2>(wide, [](auto sign, auto x) { return std::copysign(x, sign); });
}

void count_work(Work& work, std::string_view opcode, Type type) {
  constexpr std::string_view special[] = {"div", "rcp", "sqrt", "rsqrt", "ex2",
                                          "lg2", "sin", "cos",  "tanh"};
  if (std::ranges::find(special, opcode) != std::end(special)) ++work.special_functions;
  if (type == f64) ++work.double_instructions;
  if (type == f32 && opcode == "fma") work.float_flops += 2;
}

}  // namespace

bool decode_float_arithmetic(Instruction& in, Type type) {
  const Type element = type.element();
  const bool is_short = element.is_16_bit_float();
  const bool flushes = !is_short && in.take("ftz");
  const bool saturates = in.take("sat");
  const std::optional<Operation> operation = choose_operation(in, element, flushes);
  if (!operation) return false;
  count_work(in.builder().work(), in.opcode(), type);

  const bool is_extreme_of_three =
      (in.opcode() == "min" || in.opcode() == "max") && in.operand_count() == 4;
  const size_t source_count = is_extreme_of_three ? 3 : operation->source_count;
  Builder& builder = in.builder();
  map_elements(in, type, source_count, [&](std::span<Value> sources) {
    for (Value& source : sources) {
      if (is_short) source = widen_to_double(builder, source, element);
      if (flushes) source = flush_subnormal(builder, source);
    }
    Value result = builder.apply(*operation, sources.first(operation->source_count));
    if (is_extreme_of_three) result = builder.apply(*operation, {result, sources[2]});
    if (flushes) result = flush_subnormal(builder, result);
    if (saturates) result = saturate(builder, result);
    return narrow(builder, result, element, Rounding::nearest);
  });
  return true;
}

}  // namespace graphc::emulator
