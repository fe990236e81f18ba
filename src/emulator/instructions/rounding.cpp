#include "emulator/instructions/rounding.h"

#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "emulator/instructions/half_bits.h"
#include "emulator/instructions/lanewise.h"

namespace graphc::emulator {
namespace {

// The compiler cannot move arithmetic out of the indirect call, and so not past a change of mode.
template <int Mode>
void in_rounding_mode(const Step& step, WarpState& warp) {
#ifdef __x86_64__
  // Every expf comes here, and fesetround would also set the x87 unit, which is slow and unused.
  constexpr int x87_to_sse_shift = 3;
  const unsigned usual = _mm_getcsr();
  _mm_setcsr(usual | Mode << x87_to_sse_shift);
  step.wrapped(step, warp);
  _mm_setcsr(usual);
#else
  std::fesetround(Mode);
  step.wrapped(step, warp);
  std::fesetround(FE_TONEAREST);
#endif
}

struct Half {
  static float decode(uint32_t bits) { return decode_half(bits); }
  static uint32_t encode(float value) { return encode_half(value); }
};

struct Bfloat {
  static float decode(uint32_t bits) { return decode_bfloat(bits); }
  static uint32_t encode(float value) { return encode_bfloat(value); }
};

/// Truncates, and sets the last bit if that lost anything. Rounding the result to a format at least
/// two bits shorter gives the same as rounding `value` itself.
constexpr auto round_to_odd = [](double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const uint32_t overshoot = std::fabs(nearest) > std::fabs(value) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - overshoot) | 1);
};

template <typename Format>
uint32_t encode_directed(float value, Rounding rounding) {
  if (std::isnan(value)) return canonical_16_bit_nan;
  const uint32_t nearest = Format::encode(value);
  const float magnitude = std::fabs(Format::decode(nearest));
  const bool away_from_zero = rounding == (value < 0 ? Rounding::down : Rounding::up);
  if (away_from_zero) return magnitude < std::fabs(value) ? nearest + 1 : nearest;
  return magnitude > std::fabs(value) ? nearest - 1 : nearest;
}

template <typename Format>
Value encode(Builder& builder, Value value, Rounding rounding) {
  const auto nearest = [](float x) { return Format::encode(x); };
  const auto directed = [](float x, Rounding mode) { return encode_directed<Format>(x, mode); };
  if (rounding == Rounding::nearest) return builder.apply(lanewise<float>(nearest), {value});
  return builder.apply(lanewise<float, Rounding>(directed),
                       {value, builder.constant(static_cast<uint64_t>(rounding), false)});
}

template <typename Format>
Operation decode() {
  return lanewise<uint32_t>([](uint32_t bits) { return Format::decode(bits); });
}

}  // namespace

std::optional<Rounding> take_rounding(Instruction& in) {
  if (in.take("rn")) return Rounding::nearest;
  if (in.take("rz")) return Rounding::toward_zero;
  if (in.take("rm")) return Rounding::down;
  if (in.take("rp")) return Rounding::up;
  return std::nullopt;
}

Operation rounded(Operation operation, Rounding rounding) {
  operation.wrapped = operation.execute;
  switch (rounding) {
    case Rounding::nearest: break;
    case Rounding::toward_zero: operation.execute = in_rounding_mode<FE_TOWARDZERO>; break;
    case Rounding::down: operation.execute = in_rounding_mode<FE_DOWNWARD>; break;
    case Rounding::up: operation.execute = in_rounding_mode<FE_UPWARD>; break;
  }
  return operation;
}

Value widen_to_float(Builder& builder, Value value, Type type) {
  if (!type.is_16_bit_float()) return value;
  return builder.apply(type.kind == Type::bfloat ? decode<Bfloat>() : decode<Half>(), {value});
}

Value widen_to_double(Builder& builder, Value value, Type type) {
  if (type == f64) return value;
  return builder.apply(lanewise<float>([](float x) { return double{x}; }),
                       {widen_to_float(builder, value, type)});
}

Value narrow(Builder& builder, Value value, Type type, Rounding rounding) {
  if (type.is_16_bit_float()) {
    if (value.wide) value = builder.apply(lanewise<double>(round_to_odd), {value});
    return type.kind == Type::bfloat ? encode<Bfloat>(builder, value, rounding)
                                     : encode<Half>(builder, value, rounding);
  }
  if (value.wide == type.is_wide()) return value;
  const auto to_float = [](double x) { return static_cast<float>(x); };
  return builder.apply(rounded(lanewise<double>(to_float), rounding), {value});
}

Value flush_subnormal(Builder& builder, Value value) {
  const auto flush = []<typename T>(T x) {
    return std::fabs(x) < std::numeric_limits<T>::min() ? std::copysign(T{0}, x) : x;
  };
  return builder.apply(on_floats<1>(value.wide, flush), {value});
}

Value saturate(Builder& builder, Value value) {
  const auto clamp = []<typename T>(T x) { return x > 0 ? (x < 1 ? x : T{1}) : T{0}; };
  return builder.apply(on_floats<1>(value.wide, clamp), {value});
}

}  // namespace graphc::emulator
