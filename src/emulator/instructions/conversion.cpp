// cvt.
#include <algorithm>
#include <cmath>
#include <limits>

#include "emulator/instructions/families.h"
#include "emulator/instructions/half_bits.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/rounding.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

int64_t lowest(Type integer) { return integer.is_signed() ? int64_t{-1} << (integer.bits - 1) : 0; }

uint64_t highest(Type integer) {
  return ~uint64_t{0} >> (64 - integer.bits + (integer.is_signed() ? 1 : 0));
}

/// Clamps an extended integer of type `from` to the values that `to` also has.
Value clamp_integer(Instruction& in, Value value, Type from, Type to) {
  const auto clamp = [](auto x, auto low, auto high) {
    return x < low ? low : x > high ? high : x;
  };
  return in.apply(on_integers<3>(from, clamp),
                  {value, in.constant(std::max(lowest(from), lowest(to)), value.wide),
                   in.constant(std::min(highest(from), highest(to)), value.wide)});
}

Value integer_to_integer(Instruction& in, Type to, Type from) {
  Value value = read_integer(in, 1, from);
  if (in.take("sat")) value = clamp_integer(in, value, from, to);
  return extend(in.builder(), resize(in.builder(), value, to.is_wide(), from.is_signed()), to);
}

/// Exact if it fits, and otherwise rounded to odd, so that narrowing it rounds only once.
constexpr auto integer_to_odd_double = []<typename T>(T value) {
  constexpr T low_bits = 0x7ff;
  const auto nearest = static_cast<double>(value);
  if (std::fabs(nearest) < 0x1p53 || (value & low_bits) == 0) return nearest;
  return static_cast<double>((value & ~low_bits) | (low_bits + 1));
};

Value integer_to_float(Instruction& in, Type to, Type from) {
  const std::optional<Rounding> rounding = take_rounding(in);
  if (!rounding) in.refuse();
  in.take("ftz");  // No integer becomes a subnormal.
  const Value value = read_integer(in, 1, from);
  if (to.is_16_bit_float()) {
    const Value exact = in.apply(on_integers<1>(from, integer_to_odd_double), {value});
    return narrow(in.builder(), exact, to, *rounding);
  }
  const Operation convert =
      to.is_wide() ? on_integers<1>(from, [](auto x) { return static_cast<double>(x); })
                   : on_integers<1>(from, [](auto x) { return static_cast<float>(x); });
  return in.apply(rounded(convert, *rounding), {value});
}

std::optional<Operation> take_integer_rounding(Instruction& in, bool wide) {
  if (in.take("rni")) return on_floats<1>(wide, [](auto x) { return std::rint(x); });
  if (in.take("rzi")) return on_floats<1>(wide, [](auto x) { return std::trunc(x); });
  if (in.take("rmi")) return on_floats<1>(wide, [](auto x) { return std::floor(x); });
  if (in.take("rpi")) return on_floats<1>(wide, [](auto x) { return std::ceil(x); });
  return std::nullopt;
}

/// Reads a floating-point operand as a float or a double.
Value read_float(Instruction& in, size_t index, Type type, bool flushes) {
  const Value value = widen_to_float(in.builder(), in.read(index, type), type);
  return flushes && type == f32 ? flush_subnormal(in.builder(), value) : value;
}

constexpr auto saturating_cast = []<typename Float, typename T>(Float whole, T if_nan) {
  using Limits = std::numeric_limits<T>;
  constexpr Float past_highest = 2 * static_cast<Float>((Limits::max() >> 1) + 1);
  const bool fits = whole >= static_cast<Float>(Limits::min()) && whole < past_highest;
  const auto converted = static_cast<T>(fits ? whole : 0);
  const T outside = std::isnan(whole) ? if_nan : (whole < 0 ? Limits::min() : Limits::max());
  return fits ? converted : outside;
};

Value float_to_integer(Instruction& in, Type to, Type from) {
  const std::optional<Operation> round = take_integer_rounding(in, from.is_wide());
  if (!round) in.refuse();
  in.take("sat");  // These conversions always saturate.
  const Value whole = in.apply(*round, {read_float(in, 1, from, in.take("ftz"))});

  // NaN gives 0, or only the top bit where either side has 64 bits.
  const uint64_t top_bit = to.is_signed() ? lowest(to) : highest(to) / 2 + 1;
  const Value if_nan = in.constant(from.is_wide() || to.is_wide() ? top_bit : 0, to.is_wide());
  const Operation cast = for_integer_type(to, [&]<typename T>(T) {
    return from.is_wide() ? lanewise<double, T>(saturating_cast)
                          : lanewise<float, T>(saturating_cast);
  });
  const Value value = in.apply(cast, {whole, if_nan});
  return to.bits < 32 ? clamp_integer(in, value, {to.kind, 32}, to) : value;
}

Value float_to_float(Instruction& in, Type to, Type from) {
  Builder& builder = in.builder();
  const bool flushes = in.take("ftz");
  Value value = read_float(in, 1, from, flushes);
  if (const auto round = take_integer_rounding(in, value.wide)) value = in.apply(*round, {value});
  if (in.take("sat")) value = saturate(builder, value);
  if (to == f64) return widen_to_double(builder, value, value.wide ? f64 : f32);
  value = narrow(builder, value, to, take_rounding(in).value_or(Rounding::nearest));
  return flushes && to == f32 ? flush_subnormal(builder, value) : value;
}

Value floats_to_pair(Instruction& in, Type to) {
  const std::optional<Rounding> rounding = take_rounding(in);
  if (!rounding) in.refuse();
  const Value high = narrow(in.builder(), in.read(1, f32), to.element(), *rounding);
  const Value low = narrow(in.builder(), in.read(2, f32), to.element(), *rounding);
  return join(in.builder(), low, high, 16);
}

/// .rna rounds ties away from zero.
Value float_to_tf32(Instruction& in) {
  const std::string_view mode = in.take_required({"rna", "rn", "rz"});
  in.take_required({"f32"});
  const auto round = [](uint32_t bits, uint32_t increment, uint32_t to_even) {
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (is_nan ? 0x7fffffff : bits + increment + (bits >> 13 & to_even)) & tf32_bits;
  };
  const uint32_t increment = mode == "rna" ? 0x1000 : (mode == "rn" ? 0xfff : 0);
  return in.apply(on_type<3, uint32_t>(round),
                  {in.read(1, f32), in.constant(increment), in.constant(mode == "rn" ? 1 : 0)});
}

Value convert(Instruction& in, Type to, Type from) {
  if (to.packed && to.element().is_16_bit_float() && from == f32) return floats_to_pair(in, to);
  for (const Type type : {to, from}) {
    if (type.packed || type.kind == Type::untyped || type == pred) in.refuse();
  }
  if (from.is_float()) {
    return to.is_float() ? float_to_float(in, to, from) : float_to_integer(in, to, from);
  }
  return to.is_float() ? integer_to_float(in, to, from) : integer_to_integer(in, to, from);
}

}  // namespace

bool decode_conversion(Instruction& in) {
  if (in.opcode() != "cvt") return false;
  if (in.take("tf32")) {
    in.write(0, float_to_tf32(in));
    return true;
  }
  const Type to = in.take_type();
  const Type from = in.take_type();
  in.write(0, convert(in, to, from), to);
  return true;
}

}  // namespace graphc::emulator
