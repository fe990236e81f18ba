// Elementwise ops of two or more tensors.

#include <algorithm>

#include "ops/math/math_ops.h"
#include "support/error.h"

namespace graphc {
namespace {

using Formula = Value (*)(Value, Value);

/// Legacy programs may align the operand of lower rank with `axis` instead of the last axis.
Value aligned(Value x, int rank, int64_t axis) {
  if (axis == -1 || x.rank() == rank || x.rank() == 0) return x;
  Shape shape = x.shape();
  const int room = rank - normalize_axis(axis, rank);
  while (std::ssize(shape) > room && shape.back() == 1) shape.pop_back();
  if (std::ssize(shape) > room) {
    throw InputError("{} does not fit a tensor of rank {} at axis {}", to_string(x.shape()), rank,
                     axis);
  }
  shape.resize(room, 1);
  return reshape(x, shape);
}

std::pair<Value, Value> operands_of(const OpContext& op) {
  Value x = op.tensor(0);
  Value y = op.tensor(1);
  if (x.dtype() != y.dtype()) {
    const DType common = std::max(compute_dtype(x.dtype()), compute_dtype(y.dtype()));
    x = cast(x, common);
    y = cast(y, common);
  }
  const int rank = std::max(x.rank(), y.rank());
  const int64_t axis = op.attributes().integer("axis", -1);
  x = aligned(x, rank, axis);
  return {x, aligned(y, rank, axis)};
}

Value as_number(Value x) { return x.dtype() == DType::boolean ? cast(x, DType::i32) : x; }

void add_binary(OpTable& table, std::string name, Formula formula,
                Value (*prepare)(Value) = as_number) {
  table.add(std::move(name), [formula, prepare](OpContext& op) {
    const auto [x, y] = operands_of(op);
    const Value left = prepare(x);
    op.set(formula(left, prepare(y)));
  });
}

Value unchanged(Value x) { return x; }
Value as_truth(Value x) { return cast(x, DType::boolean); }

void lower_divide(OpContext& op) {
  const auto [x, y] = operands_of(op);
  const DType dtype = compute_dtype(is_float(x.dtype()) ? x.dtype() : op.result_dtype());
  const Value dividend = as_number(cast(x, dtype));
  op.set(dividend / as_number(cast(y, dtype)));
}

Value tensor_power(Value x, Value y) {
  if (!is_float(x.dtype())) return whole_power(x, y);
  const std::optional<double> exponent = x.builder().constant_value(y);
  // A square root is not the same at -0 and -inf.
  if (exponent == 1.0 || exponent == 2.0 || exponent == 3.0) {
    return broadcast_to(power(x, *exponent), broadcast_shapes(x.builder(), x.shape(), y.shape()));
  }
  return binary(Prim::pow, x, y);
}

/// Paddle takes float32 and float64 numbers that are very close as equal.
Value paddle_equal(const OpContext& op, Value x, Value y) {
  if (!is_float(x.dtype()) || is_narrow_float(x.dtype())) return equal(x, y);
  const Value is_close = abs(x - y) < (op.saved_before({3, 1}) ? 1e-8 : 1e-15);
  return equal(x, y) | is_close;
}

void lower_equality(OpContext& op, bool wanted) {
  const auto [x, y] = operands_of(op);
  const Value left = as_number(x);
  const Value same = paddle_equal(op, left, as_number(y));
  op.set(wanted ? same : ~same);
}

/// Older releases only compare, so that a NaN wins if it comes second and loses otherwise.
void lower_extreme(OpContext& op, Prim prim) {
  const auto [first, second] = operands_of(op);
  const Value x = as_number(first);
  const Value y = as_number(second);
  if (!is_float(x.dtype()) || !op.saved_before({3, 1})) return op.set(binary(prim, x, y));
  op.set(select(prim == Prim::max ? x > y : x < y, x, y));
}

Value ignoring_nan(Prim prim, Value x, Value y) {
  if (!is_float(x.dtype())) return binary(prim, x, y);
  return select(is_nan(x), y, select(is_nan(y), x, binary(prim, x, y)));
}

void lower_right_shift(OpContext& op) {
  const auto [x, count] = operands_of(op);
  const Value shifted = binary(Prim::shr, x, count);
  if (op.attributes().flag("is_arithmetic", true) || x.dtype() == DType::u8) return op.set(shifted);
  const int width = 8 * dtype_size(x.dtype());
  const Value sign_copies = binary(Prim::shl, -1, width - count);
  op.set(select(count < 0, 0, select(count >= width, 0, shifted & ~sign_copies)));
}

Value is_close(const OpContext& op) {
  const auto [first, second] = operands_of(op);
  const Value x = to_float(first);
  const Value y = to_float(second);
  const Value rtol = op.scalar(2, "rtol", DType::f64, 1e-5);
  const Value atol = op.scalar(3, "atol", DType::f64, 1e-8);
  const Value allowed = cast(atol + rtol * cast(abs(y), DType::f64), x.dtype());
  const Value distance = abs(x - y);
  const Value is_within = distance <= allowed;
  const Value is_near = is_within | (abs(distance - allowed) <= 1e-15);
  const Value close = equal(x, y) | is_near;
  return op.attributes().flag("equal_nan") ? close | (is_nan(x) & is_nan(y)) : close;
}

Value all_of(Value truths) {
  return reduce(Prim::reduce_min, truths, axis_range(0, truths.rank()), false);
}

void lower_equal_all(OpContext& op) {
  const auto [x, y] = operands_of(op);
  const Value no = integer_constant(op.builder(), DType::boolean, 0);
  if (x.rank() != y.rank()) return op.set_despite_declaration(0, no);
  // The shapes may differ at run time, so what they have in common is compared.
  Value same_shape = ~no;
  Value left = x;
  Value right = y;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value extent = size_value(op.builder(), x.dim(axis));
    same_shape = same_shape & equal(extent, size_value(op.builder(), y.dim(axis)));
    left = slice(left, axis, 0, min(x.dim(axis), y.dim(axis)));
    right = slice(right, axis, 0, left.dim(axis));
  }
  op.set_despite_declaration(0, same_shape & all_of(paddle_equal(op, left, right)));
}

void lower_add_n(OpContext& op) {
  const Tensors terms = op.tensors(0);
  if (terms.empty()) throw InputError("it has nothing to add");
  Value total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    // Nothing broadcasts here, so the shapes are equal.
    Shape shape = total.shape();
    for (int axis = 0; axis < total.rank() && total.rank() == terms[i].rank(); ++axis) {
      op.builder().require_equal(shape[axis], terms[i].dim(axis));
    }
    const Value term = reshape(terms[i], shape);
    total = total + cast(term, compute_dtype(total.dtype()));
  }
  op.set(total);
}

void lower_where(OpContext& op) {
  op.set(select(as_truth(op.tensor(0)), op.tensor(1), op.tensor(2)));
}

void lower_lerp(OpContext& op) {
  const auto [x, y] = operands_of(op);
  const Value weight = cast(op.tensor(2), compute_dtype(x.dtype()));
  op.set(fma(weight, y - x, x));
}

}  // namespace

void add_binary_ops(OpTable& table) {
  add_binary(table, "add", [](Value x, Value y) { return x + y; });
  add_binary(table, "subtract", [](Value x, Value y) { return x - y; });
  add_binary(table, "multiply", [](Value x, Value y) { return x * y; });
  table.add("divide", lower_divide);
  add_binary(table, "floor_divide", [](Value x, Value y) { return floor_divide(x, y); });
  add_binary(table, "remainder", [](Value x, Value y) { return floor_remainder(x, y); });
  add_binary(table, "trunc_divide", [](Value x, Value y) {
    return is_float(x.dtype()) ? unary(Prim::trunc, x / y) : x / y;
  });
  add_binary(table, "elementwise_pow", tensor_power);
  table.add("maximum", [](OpContext& op) { lower_extreme(op, Prim::max); });
  table.add("minimum", [](OpContext& op) { lower_extreme(op, Prim::min); });
  add_binary(table, "fmax", [](Value x, Value y) { return ignoring_nan(Prim::max, x, y); });
  add_binary(table, "fmin", [](Value x, Value y) { return ignoring_nan(Prim::min, x, y); });
  add_binary(table, "heaviside",
             [](Value x, Value y) { return select(equal(x, 0), y, cast(x > 0, y.dtype())); });
  table.add("atan2", [](OpContext& op) {
    const auto [x, y] = operands_of(op);
    const Value sine = cast(x, compute_dtype(op.result_dtype()));
    op.set(binary(Prim::atan2, sine, cast(y, sine.dtype())));
  });
  add_binary(table, "copysign", [](Value x, Value y) {
    return is_float(x.dtype()) ? binary(Prim::copysign, x, y) : select(y < 0, -abs(x), abs(x));
  });

  table.add("equal", [](OpContext& op) { lower_equality(op, true); });
  table.add("not_equal", [](OpContext& op) { lower_equality(op, false); });
  add_binary(table, "less_than", [](Value x, Value y) { return x < y; });
  add_binary(table, "less_equal", [](Value x, Value y) { return x <= y; });
  add_binary(table, "greater_than", [](Value x, Value y) { return x > y; });
  add_binary(table, "greater_equal", [](Value x, Value y) { return x >= y; });
  table.add("isclose", [](OpContext& op) { op.set(is_close(op)); });
  table.add("allclose", [](OpContext& op) { op.set(all_of(is_close(op))); });
  table.add("equal_all", lower_equal_all);

  for (const auto& [family, prepare] :
       {std::pair("logical_", &as_truth), std::pair("bitwise_", &unchanged)}) {
    const std::string prefix = family;
    add_binary(
        table, prefix + "and", [](Value x, Value y) { return x & y; }, prepare);
    add_binary(
        table, prefix + "or", [](Value x, Value y) { return x | y; }, prepare);
    add_binary(
        table, prefix + "xor", [](Value x, Value y) { return x ^ y; }, prepare);
  }
  add_binary(table, "bitwise_left_shift", [](Value x, Value y) { return binary(Prim::shl, x, y); });
  table.add("bitwise_right_shift", lower_right_shift);

  table.add("add_n", lower_add_n);
  table.add("where", lower_where, {{0, 1}});
  table.add("lerp", lower_lerp);
}

}  // namespace graphc
