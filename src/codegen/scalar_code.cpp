#include "codegen/scalar_code.h"

#include <cmath>

#include "support/error.h"
#include "support/narrow_float.h"
#include "support/text.h"

namespace graphc {
namespace {

const char* unsigned_type(DType dtype) {
  return dtype == DType::i64 ? "unsigned long long" : "unsigned";
}

/// An integer expression of any width, wrapped into `dtype`.
std::string wrapped(DType dtype, const std::string& code) {
  if (dtype == DType::i8) return fmt::format("as_int8({})", code);
  return fmt::format("({})({})", storage_type(dtype), code);
}

const char* operator_of(Prim prim) {
  switch (prim) {
    case Prim::add: return "+";
    case Prim::sub: return "-";
    case Prim::mul: return "*";
    case Prim::div: return "/";
    case Prim::eq: return "==";
    case Prim::ne: return "!=";
    case Prim::lt: return "<";
    case Prim::le: return "<=";
    case Prim::bit_and: return "&";
    case Prim::bit_or: return "|";
    case Prim::bit_xor: return "^";
    default: return nullptr;
  }
}

std::string float_code(Prim prim, DType dtype, const std::vector<std::string>& operands) {
  if (const char* symbol = operator_of(prim)) {
    return fmt::format("{} {} {}", operands[0], symbol, operands[1]);
  }
  if (prim == Prim::neg) return "-" + operands[0];
  const std::string arguments = join(operands, ", ");
  if (prim == Prim::max || prim == Prim::min) {
    return fmt::format("{}_or_nan({})", prim_name(prim), arguments);
  }
  const std::string_view name = prim == Prim::abs     ? "fabs"
                                : prim == Prim::round ? "rint"
                                : prim == Prim::rem   ? "fmod"
                                                      : prim_name(prim);
  return fmt::format("{}{}({})", name, dtype == DType::f32 ? "f" : "", arguments);
}

/// Signed overflow is undefined in C++, so whatever may wrap is done unsigned.
std::string integer_code(Prim prim, DType dtype, const std::string& a, const std::string& b) {
  const char* as_unsigned = unsigned_type(dtype);
  const std::string negated = wrapped(dtype, fmt::format("0 - ({}){}", as_unsigned, a));
  const int width = 8 * dtype_size(dtype);
  const std::string in_range = fmt::format("({}){} < {}", as_unsigned, b, width);
  switch (prim) {
    case Prim::neg: return negated;
    case Prim::abs: return fmt::format("{} < 0 ? {} : {}", a, negated, a);
    case Prim::add:
    case Prim::sub:
    case Prim::mul:
      return wrapped(dtype, fmt::format("({}){} {} {}", as_unsigned, a, operator_of(prim), b));
    case Prim::div: return fmt::format("{1} == 0 ? 0 : {1} == -1 ? {2} : {0} / {1}", a, b, negated);
    case Prim::rem: return fmt::format("{1} == 0 || {1} == -1 ? 0 : {0} % {1}", a, b);
    case Prim::max: return fmt::format("{0} < {1} ? {1} : {0}", a, b);
    case Prim::min: return fmt::format("{0} < {1} ? {0} : {1}", a, b);
    case Prim::bit_not: return dtype == DType::boolean ? "!" + a : wrapped(dtype, "~" + a);
    case Prim::shl:
      return fmt::format("{} ? {} : 0", in_range,
                         wrapped(dtype, fmt::format("({}){} << {}", as_unsigned, a, b)));
    case Prim::shr: return fmt::format("{0} ? {1} >> {2} : {1} < 0 ? -1 : 0", in_range, a, b);
    default: return fmt::format("{} {} {}", a, operator_of(prim), b);
  }
}

std::string real_literal(double value, DType dtype) {
  const bool is_single = dtype == DType::f32;
  if (!std::isfinite(value)) {
    return is_single ? fmt::format("__uint_as_float({:#x}u)",
                                   std::bit_cast<uint32_t>(static_cast<float>(value)))
                     : fmt::format("__longlong_as_double((long long){:#x}ull)",
                                   std::bit_cast<uint64_t>(value));
  }
  std::string text =
      is_single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  if (is_single) text += "f";
  return std::signbit(value) ? "(" + text + ")" : text;
}

std::string float_to_integer(DType from, DType to, const std::string& operand) {
  const std::string converted =
      fmt::format("__{}2{}_rz({})", register_type(from), to == DType::i64 ? "ll" : "int", operand);
  const std::string narrowed = dtype_size(to) < 4 ? wrapped(to, converted) : converted;
  // The hardware gives 0 for NaN only from float to 32 bits.
  const bool nan_gives_zero = from == DType::f32 && to != DType::i64;
  return nan_gives_zero ? narrowed : fmt::format("{0} != {0} ? 0 : {1}", operand, narrowed);
}

}  // namespace

const char* storage_type(DType dtype) {
  switch (dtype) {
    case DType::boolean:
    case DType::u8: return "unsigned char";
    case DType::i8: return "signed char";
    case DType::i16: return "short";
    case DType::i32: return "int";
    case DType::i64: return "long long";
    case DType::f16:
    case DType::bf16: return "unsigned short";
    case DType::f32: return "float";
    case DType::f64: return "double";
    default: throw InternalError("a kernel cannot hold an opaque value");
  }
}

const char* register_type(DType dtype) {
  if (dtype == DType::boolean) return "bool";
  return is_integer(dtype) && dtype != DType::i64 ? "int" : storage_type(dtype);
}

std::string loaded_code(DType dtype, const std::string& code) {
  if (dtype == DType::boolean) return "(" + code + " != 0)";
  return dtype == DType::i8 ? wrapped(dtype, code) : code;
}

std::string constant_code(DType dtype, int64_t bits) {
  const auto real = std::bit_cast<double>(bits);
  if (is_narrow_float(dtype)) {
    const auto narrow = dtype == DType::f16 ? float_to_half : float_to_bfloat16;
    return fmt::format("(unsigned short){:#06x}", narrow(static_cast<float>(real)));
  }
  if (is_float(dtype)) return real_literal(real, dtype);
  if (dtype == DType::boolean) return bits != 0 ? "true" : "false";
  const char* suffix = dtype == DType::i64 ? "ll" : "";
  // The lowest value has no literal.
  if (bits == INT64_MIN || bits == INT32_MIN) return fmt::format("({}{} - 1)", bits + 1, suffix);
  return bits < 0 ? fmt::format("({}{})", bits, suffix) : fmt::format("{}{}", bits, suffix);
}

std::string cast_code(DType from, DType to, const std::string& operand) {
  if (from == to) return operand;
  const auto name_of = [](DType narrow) { return narrow == DType::f16 ? "half" : "bfloat16"; };
  if (is_narrow_float(from)) {
    return cast_code(DType::f32, to, fmt::format("{}_to_float({})", name_of(from), operand));
  }
  if (is_narrow_float(to)) {
    return fmt::format("float_to_{}({})", name_of(to), cast_code(from, DType::f32, operand));
  }
  if (to == DType::boolean) return operand + " != 0";
  if (is_float(to)) return fmt::format("({}){}", register_type(to), operand);
  return is_float(from) ? float_to_integer(from, to, operand) : wrapped(to, operand);
}

std::string arithmetic_code(Prim prim, DType dtype, const std::vector<std::string>& operands) {
  if (prim == Prim::select) {
    return fmt::format("{} ? {} : {}", operands[0], operands[1], operands[2]);
  }
  return is_float(dtype) ? float_code(prim, dtype, operands)
                         : integer_code(prim, dtype, operands.front(), operands.back());
}

}  // namespace graphc
