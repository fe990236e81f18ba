#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"
#include "support/error.h"

namespace graphc::training {
namespace {

/// One operand's share of `dy`, before what broadcasting added is summed away.
using Rule = Value (*)(Value x, Value y, Value dy);

/// Legacy programs may line up the operand of lower rank from `axis`, instead of from the end.
Value aligned(Value operand, int rank, int64_t axis) {
  if (axis < 0 || operand.rank() >= rank) return operand;
  Shape shape = operand.shape();
  while (axis + std::ssize(shape) > rank && !shape.empty() && shape.back() == Dim(1)) {
    shape.pop_back();
  }
  if (axis + std::ssize(shape) > rank) throw InputError("`axis` leaves no room for the operand");
  shape.resize(rank - axis, 1);
  return reshape(operand, shape);
}

/// The operands are x, y, perhaps the forward result, and dy.
void apply_rules(OpContext& op, Rule for_x, Rule for_y) {
  const int64_t axis = op.attributes().integer("axis", -1);
  const Value dy = widen(op.tensor(op.operand_count() - 1));
  const Value x = aligned(op.tensor(0), dy.rank(), axis);
  const Value y = aligned(op.tensor(1), dy.rank(), axis);
  const auto gradient = [&](Rule rule, Value operand, size_t index) {
    const Value share = rule(cast(x, dy.dtype()), cast(y, dy.dtype()), dy);
    return reshape(sum_to_shape(share, operand.shape()), op.tensor(index).shape());
  };
  set_if_wanted(op, 0, [&] { return gradient(for_x, x, 0); });
  set_if_wanted(op, 1, [&] { return gradient(for_y, y, 1); });
}

void add_rules(OpTable& table, const char* name, Rule for_x, Rule for_y) {
  table.add(name, [for_x, for_y](OpContext& op) { apply_rules(op, for_x, for_y); });
}

Value unchanged(Value /*x*/, Value /*y*/, Value dy) { return dy; }

/// The larger operand's share. A tie is split evenly.
Value to_larger(Value mine, Value other, Value dy) {
  return select(equal(mine, other), dy * 0.5, select(mine < other, 0, dy));
}

Value to_smaller(Value mine, Value other, Value dy) { return to_larger(other, mine, dy); }

// Older releases give all of a tie to the second operand.

void maximum_grad(OpContext& op) {
  if (!op.saved_before({3, 1})) return apply_rules(op, to_larger, to_smaller);
  apply_rules(
      op, [](Value x, Value y, Value dy) { return only_where(x > y, dy); },
      [](Value x, Value y, Value dy) { return only_where(x <= y, dy); });
}

void minimum_grad(OpContext& op) {
  if (!op.saved_before({3, 1})) return apply_rules(op, to_smaller, to_larger);
  apply_rules(
      op, [](Value x, Value y, Value dy) { return only_where(x < y, dy); },
      [](Value x, Value y, Value dy) { return only_where(x >= y, dy); });
}

Value fmax_takes_x(Value x, Value y) { return (x >= y) | is_nan(y); }
Value fmin_takes_x(Value x, Value y) { return (x <= y) | is_nan(y); }

/// It is NaN at 0 to the power of 0.
Value plain_base_gradient(Value base, Value exponent, Value dy) {
  const Value scaled = dy * exponent;
  return scaled * binary(Prim::pow, base, exponent - 1);
}

Value base_gradient(Value base, Value exponent, Value dy) {
  const Value plain = plain_base_gradient(base, exponent, dy);
  return select(equal(exponent, 0), 0, plain);
}

Value plain_exponent_gradient(Value base, Value exponent, Value dy) {
  const Value scaled = dy * log(base);
  return scaled * binary(Prim::pow, base, exponent);
}

Value exponent_gradient(Value base, Value exponent, Value dy) {
  const Value flat = equal(base, 0) & (exponent >= 0);
  return select(flat, 0, plain_exponent_gradient(base, exponent, dy));
}

void where_grad(OpContext& op) {
  const Value condition = op.tensor(0);
  const Value dy = op.tensor(3);
  set_if_wanted(op, 0,
                [&] { return sum_to_shape(select(condition, dy, 0), op.tensor(1).shape()); });
  set_if_wanted(op, 1,
                [&] { return sum_to_shape(select(condition, 0, dy), op.tensor(2).shape()); });
}

void masked_fill_grad(OpContext& op) {
  const Value mask = op.tensor(1);
  const Value dy = op.tensor(3);
  set_if_wanted(op, 0, [&] { return sum_to_shape(select(mask, 0, dy), op.tensor(0).shape()); });
  set_if_wanted(op, 1, [&] { return sum_to_shape(select(mask, dy, 0), op.tensor(2).shape()); });
}

void lerp_grad(OpContext& op) {
  const Value weight = op.tensor(2);
  const Value dy = op.tensor(4);
  set_if_wanted(op, 0, [&] { return sum_to_shape(dy * (1 - weight), op.tensor(0).shape()); });
  set_if_wanted(op, 1, [&] { return sum_to_shape(dy * weight, op.tensor(1).shape()); });
}

void dropout_grad(OpContext& op) {
  const Value dy = widen(op.tensor(1));
  const Value kept_share = 1 - op.scalar(2, "p", dy.dtype());
  const bool upscales = op.attributes().text("mode", "") == "upscale_in_train";
  if (op.attributes().flag("is_test")) {
    op.set(upscales ? dy : dy * kept_share);
  } else {
    op.set(only_where(not_equal(op.tensor(0), 0), upscales ? dy / kept_share : dy));
  }
}

void add_choices(OpTable& table) {
  table.add("maximum_grad", maximum_grad);
  table.add("minimum_grad", minimum_grad);
  add_rules(
      table, "fmax_grad",
      [](Value x, Value y, Value dy) { return select(fmax_takes_x(x, y), dy, 0); },
      [](Value x, Value y, Value dy) { return select(fmax_takes_x(x, y), 0, dy); });
  add_rules(
      table, "fmin_grad",
      [](Value x, Value y, Value dy) { return select(fmin_takes_x(x, y), dy, 0); },
      [](Value x, Value y, Value dy) { return select(fmin_takes_x(x, y), 0, dy); });
  add_rules(
      table, "heaviside_grad", [](Value, Value, Value dy) { return filled_like(dy, 0); },
      [](Value x, Value, Value dy) { return only_where(equal(x, 0), dy); });
  add_rules(
      table, "copysign_grad",
      [](Value x, Value y, Value dy) { return dy * sign(x) * binary(Prim::copysign, 1, y); },
      [](Value, Value, Value dy) { return filled_like(dy, 0); });
  table.add("where_grad", where_grad);
  table.add("masked_fill_grad", masked_fill_grad);
  table.add("dropout_grad", dropout_grad);
}

}  // namespace

void add_arithmetic_gradients(OpTable& table) {
  add_rules(table, "add_grad", unchanged, unchanged);
  add_rules(table, "subtract_grad", unchanged, [](Value, Value, Value dy) { return -dy; });
  add_rules(
      table, "multiply_grad", [](Value, Value y, Value dy) { return dy * y; },
      [](Value x, Value, Value dy) { return dy * x; });
  add_rules(
      table, "divide_grad", [](Value, Value y, Value dy) { return dy / y; },
      [](Value x, Value y, Value dy) { return -dy * (x / y) / y; });
  add_rules(table, "remainder_grad", unchanged,
            [](Value x, Value y, Value dy) { return -dy * unary(Prim::floor, x / y); });
  add_rules(
      table, "atan2_grad", [](Value x, Value y, Value dy) { return dy * y / (x * x + y * y); },
      [](Value x, Value y, Value dy) { return -dy * x / (x * x + y * y); });
  table.add("elementwise_pow_grad", [](OpContext& op) {
    if (op.saved_before({3, 1}))
      return apply_rules(op, plain_base_gradient, plain_exponent_gradient);
    apply_rules(op, base_gradient, exponent_gradient);
  });
  table.add("lerp_grad", lerp_grad);
  add_choices(table);
}

}  // namespace graphc::training
