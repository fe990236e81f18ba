#include "check/reference/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/error.h"

namespace graphc::reference {
namespace {

int64_t shift(Prim prim, DType dtype, int64_t value, int64_t count) {
  const bool within = count >= 0 && count < int64_t{8} * dtype_size(dtype);
  if (prim == Prim::shr) return value >> (within ? count : 63);
  return within ? static_cast<int64_t>(static_cast<uint64_t>(value) << count) : 0;
}

/// Before wrapping to the dtype. Unsigned arithmetic keeps overflow defined.
int64_t apply_to_integers(Prim prim, DType dtype, int64_t a, int64_t b) {
  const auto left = static_cast<uint64_t>(a);
  const auto right = static_cast<uint64_t>(b);
  const auto negated = static_cast<int64_t>(0 - left);
  switch (prim) {
    case Prim::neg: return negated;
    case Prim::abs: return a < 0 ? negated : a;
    case Prim::add: return static_cast<int64_t>(left + right);
    case Prim::sub: return static_cast<int64_t>(left - right);
    case Prim::mul: return static_cast<int64_t>(left * right);
    case Prim::div: return b == 0 ? 0 : b == -1 ? negated : a / b;
    case Prim::rem: return b == 0 || b == -1 ? 0 : a % b;
    case Prim::max: return std::max(a, b);
    case Prim::min: return std::min(a, b);
    case Prim::eq: return a == b;
    case Prim::ne: return a != b;
    case Prim::lt: return a < b;
    case Prim::le: return a <= b;
    case Prim::bit_not: return dtype == DType::boolean ? 1 - a : ~a;
    case Prim::bit_and: return a & b;
    case Prim::bit_or: return a | b;
    case Prim::bit_xor: return a ^ b;
    case Prim::check_index: return a >= 0 && a < b ? a : 0;
    case Prim::shl:
    case Prim::shr: return shift(prim, dtype, a, b);
    default: throw InternalError("{} does not apply to integers", prim_name(prim));
  }
}

Cell convert(Cell cell, DType from, DType to) {
  if (is_float(from)) {
    return is_float(to) ? real_cell(round_to(to, cell.real))
                        : integer_cell(truncate_to(to, cell.real));
  }
  if (!is_float(to)) return integer_cell(wrap_to(to, cell.integer));
  if (to == DType::f64) return real_cell(static_cast<double>(cell.integer));
  // Going through double would round a large integer twice.
  return real_cell(round_to(to, static_cast<float>(cell.integer)));
}

int64_t ordinal_of(double x, DType dtype) {
  const bool is_single = dtype == DType::f32;
  if (std::isnan(x)) return is_single ? INT32_MAX : INT64_MAX;
  const int64_t bits = is_single ? std::bit_cast<int32_t>(static_cast<float>(std::fabs(x)))
                                 : std::bit_cast<int64_t>(std::fabs(x));
  return x < 0 ? -bits : bits;
}

double log_gamma(double x) {
  int sign = 0;  // std::lgamma would write a global.
  return lgamma_r(x, &sign);
}

}  // namespace

double apply_to_reals(Prim prim, double a, double b, double c) {
  switch (prim) {
    case Prim::neg: return -a;
    case Prim::abs: return std::fabs(a);
    case Prim::floor: return std::floor(a);
    case Prim::ceil: return std::ceil(a);
    case Prim::round: return std::nearbyint(a);
    case Prim::trunc: return std::trunc(a);
    case Prim::sqrt: return std::sqrt(a);
    case Prim::rsqrt: return 1 / std::sqrt(a);
    case Prim::exp: return std::exp(a);
    case Prim::expm1: return std::expm1(a);
    case Prim::log: return std::log(a);
    case Prim::log1p: return std::log1p(a);
    case Prim::log2: return std::log2(a);
    case Prim::log10: return std::log10(a);
    case Prim::sin: return std::sin(a);
    case Prim::cos: return std::cos(a);
    case Prim::tan: return std::tan(a);
    case Prim::asin: return std::asin(a);
    case Prim::acos: return std::acos(a);
    case Prim::atan: return std::atan(a);
    case Prim::sinh: return std::sinh(a);
    case Prim::cosh: return std::cosh(a);
    case Prim::tanh: return std::tanh(a);
    case Prim::asinh: return std::asinh(a);
    case Prim::acosh: return std::acosh(a);
    case Prim::atanh: return std::atanh(a);
    case Prim::erf: return std::erf(a);
    case Prim::lgamma: return log_gamma(a);
    case Prim::quick_exp2: return std::exp2(a);
    case Prim::quick_reciprocal: return 1 / a;
    case Prim::pow: return std::pow(a, b);
    case Prim::atan2: return std::atan2(a, b);
    case Prim::copysign: return std::copysign(a, b);
    case Prim::fma: return std::fma(a, b, c);
    case Prim::add: return a + b;
    case Prim::sub: return a - b;
    case Prim::mul: return a * b;
    case Prim::div: return a / b;
    case Prim::rem: return std::fmod(a, b);
    case Prim::max: return std::isunordered(a, b) ? a + b : std::max(a, b);
    case Prim::min: return std::isunordered(a, b) ? a + b : std::min(a, b);
    case Prim::eq: return a == b;
    case Prim::ne: return a != b;
    case Prim::lt: return a < b;
    case Prim::le: return a <= b;
    default: throw InternalError("{} does not apply to floats", prim_name(prim));
  }
}

Cell compute(const ScalarOp& op, const Operands& operands) {
  const auto [a, b, c] = operands;
  if (op.prim == Prim::cast) return convert(a, op.operand, op.result);
  if (op.prim == Prim::ordinal) return integer_cell(ordinal_of(a.real, op.operand));
  if (op.prim == Prim::select) return a.integer != 0 ? b : c;
  if (!is_float(op.operand)) {
    return integer_cell(
        wrap_to(op.result, apply_to_integers(op.prim, op.operand, a.integer, b.integer)));
  }
  if (op.prim == Prim::fma && op.result == DType::f32) {
    // The one operation for which rounding to double first can change the float32 result.
    return real_cell(std::fma(static_cast<float>(a.real), static_cast<float>(b.real),
                              static_cast<float>(c.real)));
  }
  const double result = apply_to_reals(op.prim, a.real, b.real, c.real);
  if (op.result == DType::f32) return real_cell(static_cast<float>(result));
  return op.result == DType::boolean ? integer_cell(result != 0) : real_cell(result);
}

}  // namespace graphc::reference
