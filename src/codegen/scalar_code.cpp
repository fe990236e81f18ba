#include "codegen/scalar_code.h"

#include <cmath>
#include <optional>
#include <string>

#include "graph/identity.h"
#include "graph/product.h"
#include "support/error.h"
#include "support/narrow_float.h"

namespace graphc {
namespace {

using ir::Expr;
using ir::Intrinsic;
using ir::Op;
using ir::Type;

/// An integer expression of any width, wrapped into `dtype`.
Expr wrapped(DType dtype, const Expr& value) {
  if (dtype == DType::i8) return ir::call(Intrinsic::as_int8, Type::i32, {value});
  return ir::cast(storage_type(dtype), value);
}

std::optional<Op> operator_of(Prim prim) {
  switch (prim) {
    case Prim::add: return Op::add;
    case Prim::sub: return Op::sub;
    case Prim::mul: return Op::mul;
    case Prim::div: return Op::div;
    case Prim::eq: return Op::eq;
    case Prim::ne: return Op::ne;
    case Prim::lt: return Op::lt;
    case Prim::le: return Op::le;
    case Prim::bit_and: return Op::bit_and;
    case Prim::bit_or: return Op::bit_or;
    case Prim::bit_xor: return Op::bit_xor;
    default: return std::nullopt;
  }
}

/// The magnitude's bits already order as it does.
Expr ordinal_code(DType dtype, const Expr& x) {
  const bool is_single = dtype == DType::f32;
  const Expr magnitude = ir::math("fabs", {x});
  const Expr bits =
      is_single ? ir::cast(Type::i32, ir::call(Intrinsic::float_to_bits, Type::u32, {magnitude}))
                : ir::call(Intrinsic::double_to_bits, Type::i64, {magnitude});
  const Expr greatest = identity_code(Prim::min, is_single ? DType::i32 : DType::i64);
  return select(not_equal(x, x), greatest, select(x < 0, -bits, bits));
}

Expr float_code(Prim prim, DType dtype, const std::vector<Expr>& operands) {
  if (const std::optional<Op> op = operator_of(prim)) return ir::operation(*op, operands);
  if (prim == Prim::neg) return -operands[0];
  if (prim == Prim::pow && dtype == DType::f32)
    return ir::call(Intrinsic::float_power, Type::f32, operands);
  if (prim == Prim::ordinal) return ordinal_code(dtype, operands[0]);
  if (prim == Prim::quick_exp2) {
    return dtype == DType::f32 ? ir::call(Intrinsic::quick_exp2, Type::f32, operands)
                               : ir::math("exp2", operands);
  }
  if (prim == Prim::quick_reciprocal) {
    return dtype == DType::f32 ? ir::call(Intrinsic::quick_reciprocal, Type::f32, operands)
                               : 1 / operands[0];
  }
  if (prim == Prim::max || prim == Prim::min) {
    return ir::call(prim == Prim::max ? Intrinsic::max_or_nan : Intrinsic::min_or_nan,
                    register_type(dtype), operands);
  }
  // The other float primitives have their C names, and NVRTC refuses any that has none.
  const std::string_view name = prim == Prim::abs     ? "fabs"
                                : prim == Prim::round ? "rint"
                                : prim == Prim::rem   ? "fmod"
                                                      : prim_name(prim);
  return ir::math(std::string(name), operands);
}

/// Signed overflow is undefined in C++, so whatever may wrap is done unsigned.
Expr integer_code(Prim prim, DType dtype, const Expr& a, const Expr& b) {
  const Type as_unsigned = dtype == DType::i64 ? Type::u64 : Type::u32;
  const Expr bits = ir::cast(as_unsigned, a);
  const auto negated = [&] { return wrapped(dtype, 0 - bits); };
  const auto in_range = [&] { return ir::cast(as_unsigned, b) < 8 * dtype_size(dtype); };
  switch (prim) {
    case Prim::neg: return negated();
    case Prim::abs: return select(a < 0, negated(), a);
    case Prim::add:
    case Prim::sub:
    case Prim::mul: return wrapped(dtype, ir::operation(*operator_of(prim), {bits, b}));
    case Prim::div: return select(equal(b, 0), 0, select(equal(b, -1), negated(), a / b));
    case Prim::rem: return select(either(equal(b, 0), equal(b, -1)), 0, a % b);
    case Prim::max: return select(a < b, b, a);
    case Prim::min: return select(a < b, a, b);
    case Prim::bit_not:
      return dtype == DType::boolean ? logical_not(a)
                                     : wrapped(dtype, ir::operation(Op::bit_not, {a}));
    case Prim::shl: return select(in_range(), wrapped(dtype, bits << b), 0);
    case Prim::shr: return select(in_range(), a >> b, select(a < 0, -1, 0));
    default: break;
  }
  if (const std::optional<Op> op = operator_of(prim)) return ir::operation(*op, {a, b});
  throw InternalError("there is no code for {} of integers", prim_name(prim));
}

Expr real_literal(double value, DType dtype) {
  const bool is_single = dtype == DType::f32;
  if (!std::isfinite(value) && is_single) {
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    return ir::call(Intrinsic::float_from_bits, Type::f32,
                    {ir::literal(Type::u32, fmt::format("{:#x}u", bits))});
  }
  if (!std::isfinite(value)) {
    const Expr bits =
        ir::literal(Type::u64, fmt::format("{:#x}ull", std::bit_cast<uint64_t>(value)));
    return ir::call(Intrinsic::double_from_bits, Type::f64, {ir::cast(Type::i64, bits)});
  }
  std::string text =
      is_single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return ir::literal(register_type(dtype), is_single ? text + "f" : text);
}

Expr float_to_integer(DType from, DType to, const Expr& operand) {
  const bool is_single = from == DType::f32;
  const Expr converted =
      to == DType::i64 ? ir::call(is_single ? Intrinsic::float_to_long : Intrinsic::double_to_long,
                                  Type::i64, {operand})
                       : ir::call(is_single ? Intrinsic::float_to_int : Intrinsic::double_to_int,
                                  Type::i32, {operand});
  Expr narrowed = dtype_size(to) < 4 ? wrapped(to, converted) : converted;
  // The hardware gives 0 for NaN only from float to 32 bits.
  if (is_single && to != DType::i64) return narrowed;
  return select(not_equal(operand, operand), 0, narrowed);
}

}  // namespace

Type storage_type(DType dtype) {
  switch (dtype) {
    case DType::boolean:
    case DType::u8: return Type::u8;
    case DType::i8: return Type::i8;
    case DType::i16: return Type::i16;
    case DType::i32: return Type::i32;
    case DType::i64: return Type::i64;
    case DType::f16:
    case DType::bf16: return Type::u16;
    case DType::f32: return Type::f32;
    case DType::f64: return Type::f64;
    case DType::opaque: break;
  }
  throw InternalError("a kernel cannot hold an opaque value");
}

Type register_type(DType dtype) {
  if (dtype == DType::boolean) return Type::boolean;
  return is_integer(dtype) && dtype != DType::i64 ? Type::i32 : storage_type(dtype);
}

Expr loaded_code(DType dtype, const Expr& stored) {
  if (dtype == DType::boolean) return not_equal(stored, 0);
  return dtype == DType::i8 ? wrapped(dtype, stored) : stored;
}

Expr constant_code(DType dtype, int64_t bits) {
  const auto real = std::bit_cast<double>(bits);
  if (is_narrow_float(dtype)) {
    const auto narrow = dtype == DType::f16 ? float_to_half : float_to_bfloat16;
    const std::string digits = fmt::format("{:#06x}", narrow(static_cast<float>(real)));
    return ir::cast(Type::u16, ir::literal(Type::i32, digits));
  }
  if (is_float(dtype)) return real_literal(real, dtype);
  if (dtype == DType::boolean) return ir::literal(Type::boolean, bits != 0 ? "true" : "false");
  const auto number = [&](int64_t value) {
    return ir::literal(register_type(dtype),
                       fmt::format("{}{}", value, dtype == DType::i64 ? "ll" : ""));
  };
  // The lowest value has no literal.
  return bits == INT64_MIN || bits == INT32_MIN ? number(bits + 1) - 1 : number(bits);
}

Expr identity_code(Prim combiner, DType dtype) {
  return constant_code(dtype, identity_bits(combiner, dtype));
}

Expr cast_code(DType from, DType to, const Expr& operand) {
  if (from == to) return operand;
  if (is_narrow_float(from)) {
    const auto widen = from == DType::f16 ? Intrinsic::half_to_float : Intrinsic::bfloat16_to_float;
    return cast_code(DType::f32, to, ir::call(widen, Type::f32, {operand}));
  }
  if (is_narrow_float(to)) {
    const auto narrow = to == DType::f16 ? Intrinsic::float_to_half : Intrinsic::float_to_bfloat16;
    return ir::call(narrow, Type::u16, {cast_code(from, DType::f32, operand)});
  }
  if (to == DType::boolean) return not_equal(operand, 0);
  if (is_float(to)) return ir::cast(register_type(to), operand);
  return is_float(from) ? float_to_integer(from, to, operand) : wrapped(to, operand);
}

Expr arithmetic_code(Prim prim, DType dtype, const std::vector<Expr>& operands) {
  if (prim == Prim::select) return select(operands[0], operands[1], operands[2]);
  if (prim == Prim::copy) return operands[0];
  return is_float(dtype) ? float_code(prim, dtype, operands)
                         : integer_code(prim, dtype, operands.front(), operands.back());
}

Expr factor_code(const Node& product, DType dtype, const Expr& element) {
  if (has_flag(product, ProductFlag::tf32)) {
    return ir::call(Intrinsic::round_to_tf32, Type::f32, {element});
  }
  return cast_code(dtype, product.dtype, element);
}

Expr shuffled(Intrinsic shuffle, const Expr& value, const Expr& which) {
  return ir::call(shuffle, value->type, {ir::literal(Type::u32, "~0u"), value, which});
}

}  // namespace graphc
