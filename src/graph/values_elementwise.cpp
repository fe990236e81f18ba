#include <algorithm>
#include <cmath>

#include "graph/values.h"
#include "support/error.h"

namespace graphc {
namespace {

Value constant_with_bits(Builder& builder, DType dtype, int64_t bits, Shape shape) {
  Node node{Prim::constant, dtype, std::move(shape)};
  node.bits = bits;
  return builder.add(std::move(node));
}

bool is_constant(Value value) { return value.node().prim == Prim::constant; }

bool is_constant(Value value, double number) {
  return is_constant(value) && value.node().real() == number &&
         std::signbit(value.node().real()) == std::signbit(number);
}

/// Float arithmetic whose result is the same on every machine. A double is wide enough that
/// rounding its result again to float32 is exact.
std::optional<double> fold_reals(Prim prim, double a, double b) {
  switch (prim) {
    case Prim::neg: return -a;
    case Prim::sqrt: return std::sqrt(a);
    case Prim::add: return a + b;
    case Prim::sub: return a - b;
    case Prim::mul: return a * b;
    case Prim::div: return a / b;
    default: return std::nullopt;
  }
}

Value fold_fma(Value a, Value b, Value c) {
  const auto single = [](Value x) { return static_cast<float>(x.node().real()); };
  const double result = a.dtype() == DType::f32
                            ? std::fma(single(a), single(b), single(c))
                            : std::fma(a.node().real(), b.node().real(), c.node().real());
  return real_constant(a.builder(), a.dtype(), result, a.shape());
}

/// Each rule gives the same bits for every operand: -0, infinities and NaN included.
Value simplified(Prim prim, const std::vector<Value>& operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  if (prim == Prim::select) return is_constant(a) ? operands[a.node().bits != 0 ? 1 : 2] : Value();
  if (is_float(a.dtype()) && is_constant(a) && is_constant(b)) {
    if (prim == Prim::fma && is_constant(operands[1])) return fold_fma(a, operands[1], b);
    if (const auto folded = fold_reals(prim, a.node().real(), b.node().real())) {
      return real_constant(a.builder(), a.dtype(), *folded, a.shape());
    }
  }
  // Adding a float 0 is not an identity: it turns -0 into +0.
  const bool zero_adds_nothing = prim == Prim::add && is_integer(a.dtype());
  if ((prim == Prim::mul || prim == Prim::div) && is_constant(b, 1)) return a;
  if ((prim == Prim::sub || zero_adds_nothing) && is_constant(b, 0)) return a;
  if ((prim == Prim::mul && is_constant(a, 1)) || (zero_adds_nothing && is_constant(a, 0)))
    return b;
  return {};
}

/// Turns an integer result that is known to be the same everywhere into a constant.
Value fold_known(Value value) {
  const auto known = value.builder().known_contents(value);
  if (!known || known->empty() || !known->front().is_constant() ||
      !std::equal(known->begin() + 1, known->end(), known->begin())) {
    return value;
  }
  return integer_constant(value.builder(), value.dtype(), known->front().constant(), value.shape());
}

/// The operands as values of one dtype.
std::vector<Value> unify_dtypes(const std::vector<Operand>& operands, bool may_stay_narrow) {
  Value model;
  for (const Operand& operand : operands) {
    if (!operand.value()) continue;
    if (model && model.dtype() != operand.value().dtype()) may_stay_narrow = false;
    model = operand.value();
  }
  ensure(static_cast<bool>(model), "an elementwise primitive has a tensor operand");
  const DType dtype =
      is_narrow_float(model.dtype()) && !may_stay_narrow ? DType::f32 : model.dtype();

  std::vector<Value> values;
  for (const Operand& operand : operands) {
    const Value value = operand.as_value(model.builder(), dtype);
    values.push_back(may_stay_narrow ? value : widen(value));
  }
  return values;
}

Value add_elementwise(Prim prim, std::vector<Value> values) {
  Builder& builder = values[0].builder();
  Shape shape;
  for (const Value value : values) shape = broadcast_shapes(builder, shape, value.shape());

  Node node{prim, is_comparison(prim) ? DType::boolean : values.back().dtype(), shape};
  for (Value& value : values) {
    value = broadcast_to(value, shape);
    node.operands.push_back(value.id());
  }
  const Value result = builder.add(std::move(node));
  const Value simpler = simplified(prim, values);
  return simpler ? simpler : fold_known(result);
}

/// Applies `function` to integer operands whose elements are all known.
Value fold_contents(Value a, Value b, Dim (*function)(const Dim&, const Dim&)) {
  Builder& builder = a.builder();
  if (!builder.known_contents(a) || !builder.known_contents(b)) return {};
  const Shape shape = broadcast_shapes(builder, a.shape(), b.shape());
  auto left = builder.known_contents(broadcast_to(a, shape));
  const auto right = builder.known_contents(broadcast_to(b, shape));
  if (!left || !right || a.dtype() != b.dtype()) return {};
  for (size_t i = 0; i < left->size(); ++i) {
    if ((*right)[i] == -1) return {};  // May wrap around.
    (*left)[i] = function((*left)[i], (*right)[i]);
  }
  return cast(reshape(size_vector(builder, *left), shape), a.dtype());
}

/// Where C's remainder and the divisor differ in sign, so that rounding down differs from C.
Value rounds_down_further(Value remainder, Value divisor) {
  return not_equal(remainder, 0) & not_equal(remainder < 0, divisor < 0);
}

}  // namespace

Value real_constant(Builder& builder, DType dtype, double value, Shape shape) {
  if (!is_float(dtype)) {
    return constant_with_bits(builder, dtype, truncate_to(dtype, value), std::move(shape));
  }
  const double rounded = std::isnan(value) ? NAN : round_to(dtype, value);
  return constant_with_bits(builder, dtype, std::bit_cast<int64_t>(rounded), std::move(shape));
}

Value integer_constant(Builder& builder, DType dtype, int64_t value, Shape shape) {
  if (!is_float(dtype)) {
    return constant_with_bits(builder, dtype, wrap_to(dtype, value), std::move(shape));
  }
  const double real = dtype == DType::f64 ? static_cast<double>(value) : static_cast<float>(value);
  return real_constant(builder, dtype, real, std::move(shape));
}

Value size_value(Builder& builder, const Dim& dim) {
  if (dim.is_constant()) return integer_constant(builder, DType::i64, dim.constant());
  return builder.add({Prim::size, DType::i64, {}, {}, {}, {builder.shorten(dim)}});
}

Value size_vector(Builder& builder, const std::vector<Dim>& dims) {
  if (is_static(dims)) {
    Tensor tensor = Tensor::zeros(DType::i64, {static_cast<int64_t>(dims.size())});
    for (size_t i = 0; i < dims.size(); ++i) tensor.data<int64_t>()[i] = dims[i].constant();
    return builder.literal(std::move(tensor));
  }
  std::vector<Value> parts;
  for (const Dim& dim : dims) parts.push_back(reshape(size_value(builder, dim), {1}));
  return concat(parts, 0);
}

Value iota(Builder& builder, Shape shape, int64_t axis) {
  const int position = normalize_axis(axis, static_cast<int>(shape.size()));
  if (shape[position] == 1) return integer_constant(builder, DType::i64, 0, std::move(shape));
  return builder.add({Prim::iota, DType::i64, std::move(shape), {}, {position}});
}

Value Operand::as_value(Builder& builder, DType dtype) const {
  if (value_) return value_;
  return is_real_ ? real_constant(builder, dtype, real_)
                  : integer_constant(builder, dtype, integer_);
}

Value elementwise(Prim prim, const std::vector<Operand>& operands) {
  if (prim == Prim::select) return select(operands[0].value(), operands[1], operands[2]);
  return add_elementwise(prim, unify_dtypes(operands, false));
}

Value select(Value condition, Operand if_true, Operand if_false) {
  const std::vector<Value> choices = unify_dtypes({if_true, if_false}, true);
  return add_elementwise(Prim::select, {condition, choices[0], choices[1]});
}

Value cast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  Builder& builder = x.builder();
  const Node node = x.node();
  if (node.prim == Prim::constant && dtype != DType::opaque) {
    return is_float(node.dtype) ? real_constant(builder, dtype, node.real(), node.shape)
                                : integer_constant(builder, dtype, node.bits, node.shape);
  }
  if (node.prim == Prim::cast) {
    const Value origin(builder, node.operands[0]);
    const bool was_widened = is_float(origin.dtype()) == is_float(node.dtype) &&
                             dtype_size(origin.dtype()) < dtype_size(node.dtype);
    if (was_widened && origin.dtype() == dtype) return origin;
  }
  return builder.add({Prim::cast, dtype, node.shape, {x.id()}});
}

Value widen(Value x) { return is_narrow_float(x.dtype()) ? cast(x, DType::f32) : x; }

Value floor_divide(Operand a, Operand b) {
  const std::vector<Value> values = unify_dtypes({a, b}, false);
  const Value dividend = values[0];
  const Value divisor = values[1];
  if (const Value folded = fold_contents(dividend, divisor, floor_div)) return folded;

  const Value remainder = binary(Prim::rem, dividend, divisor);
  const Value further = rounds_down_further(remainder, divisor);
  const Value correction = cast(further, dividend.dtype());
  if (!is_float(dividend.dtype())) {
    const Value towards_zero = dividend / divisor;
    return towards_zero - correction;
  }
  // Dividing first and then rounding down would be off by one where the quotient rounds up.
  const Value quotient = (dividend - remainder) / divisor;
  const Value rounded = unary(Prim::round, quotient - correction);
  const Value by_zero = equal(divisor, 0);
  const Value plain = dividend / divisor;
  return select(by_zero, plain, binary(Prim::copysign, rounded, plain));
}

Value floor_remainder(Operand a, Operand b) {
  const std::vector<Value> values = unify_dtypes({a, b}, false);
  if (const Value folded = fold_contents(values[0], values[1], mod)) return folded;
  const Value remainder = binary(Prim::rem, values[0], values[1]);
  const Value further = rounds_down_further(remainder, values[1]);
  return select(further, remainder + values[1], remainder);
}

}  // namespace graphc
