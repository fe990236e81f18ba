#include <cmath>
#include <numbers>

#include "graph/indexing.h"
#include "ops/math/math_ops.h"
#include "support/error.h"

namespace graphc {
namespace {

void add_primitive(OpTable& table, std::string name, Prim prim) {
  table.add(std::move(name), [prim](OpContext& op) {
    const Value result = unary(prim, to_float(op.tensor(0)));
    if (is_float(op.result_dtype())) return op.set(result);
    op.set_despite_declaration(0, result);
  });
}

void add_function(OpTable& table, std::string name, Value (*formula)(Value)) {
  table.add(std::move(name), [formula](OpContext& op) { op.set(formula(op.tensor(0))); });
}

void add_rounding(OpTable& table, std::string name, Prim prim) {
  table.add(std::move(name), [prim](OpContext& op) {
    const Value x = op.tensor(0);
    op.set(is_float(x.dtype()) ? unary(prim, x) : x);
  });
}

void lower_round(OpContext& op) {
  const Value x = op.tensor(0);
  if (!is_float(x.dtype())) return op.set(x);
  const auto decimals = static_cast<double>(op.attributes().integer("decimals", 0));
  const double factor = std::pow(10.0, std::abs(decimals));
  const auto rounded = [&](Value scaled) {
    return op.saved_before({3, 1}) ? round_half_away(scaled) : unary(Prim::round, scaled);
  };
  op.set(decimals >= 0 ? rounded(x * factor) / factor : rounded(x / factor) * factor);
}

/// Integers stay integers throughout, with the factor and the bias cut to whole numbers.
void lower_scale(OpContext& op) {
  const Value x = op.tensor(0);
  const DType dtype = x.dtype() == DType::boolean ? DType::i32 : compute_dtype(x.dtype());
  const Value factor = op.scalar(1, "scale", dtype, 1.0);
  const Value bias = op.scalar(no_operand, "bias", dtype, 0.0);
  const bool scales = op.builder().constant_value(factor) != 1.0;
  // Adding a float 0 turns -0 into 0, so it counts. In a product it costs nothing.
  const bool adds_zero = op.builder().constant_value(bias) == 0.0;
  if (!scales && adds_zero && (!is_float(dtype) || op.may_be_exporters_copy())) return op.set(x);

  const Value number = cast(x, dtype);
  if (!scales) return op.set(number + bias);
  if (!op.attributes().flag("bias_after_scale", true)) return op.set((number + bias) * factor);
  op.set(is_float(dtype) ? fma(number, factor, bias) : number * factor + bias);
}

void lower_pow(OpContext& op) {
  const Value x = op.tensor(0);
  const Value exponent = op.scalar(1, "y", DType::f64, 1.0);
  const std::optional<double> known = op.builder().constant_value(exponent);
  if (known && is_float(x.dtype()) && std::abs(*known) == 0.5) {
    // A square root differs from the power at -0 and -inf.
    const Value base = x + 0.0;
    return op.set(power(select(equal(x, -infinity), infinity, base), *known));
  }
  if (known && (is_float(x.dtype()) || *known == 1 || *known == 2 || *known == 3)) {
    return op.set(power(x, *known));
  }
  op.set(is_float(x.dtype()) ? binary(Prim::pow, x, cast(exponent, compute_dtype(x.dtype())))
                             : whole_power(x, exponent));
}

void lower_clip(OpContext& op) {
  const Value x = op.tensor(0);
  const Value low = op.scalar(1, "min", x.dtype(), -infinity);
  op.set(clamp(x, low, op.scalar(2, "max", x.dtype(), infinity)));
}

void lower_shard_index(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const int64_t shards = attributes.integer("nshards");
  if (shards <= 0) throw InputError("'nshards' must be positive");
  const int64_t size = ceil_div(attributes.integer("index_num"), shards).constant();
  const Value x = checked_index(op.tensor(0), attributes.integer("index_num"));
  const Value is_here = equal(x / size, attributes.integer("shard_id"));
  op.set(select(is_here, binary(Prim::rem, x, size), attributes.integer("ignore_value", -1)));
}

/// A branch whose second arm has a constraint that cannot hold. A constraint on the condition
/// itself would go unchecked, since no result depends on it.
void lower_assert(OpContext& op) {
  Builder& builder = op.builder();
  const Value holds = as_scalar(cast(op.tensor(0), DType::boolean));
  if (builder.constant_value(holds) == 1.0) return;
  const BlockId passes = builder.open_block();
  builder.close_block({});
  const BlockId fails = builder.open_block();
  builder.add_constraint({Constraint::Kind::at_least, 0, 1});
  builder.graph().blocks[fails].constraints.back().origin += ", whose condition is false";
  builder.close_block({});
  builder.step(Prim::branch, {.name = op.name(), .blocks = {passes, fails}, .has_effects = true},
               {holds}, {});
}

}  // namespace

Value whole_power(Value base, Value exponent) {
  base = cast(base, DType::f64);
  exponent = cast(exponent, DType::f64);
  const Value rounded = unary(Prim::round, binary(Prim::pow, base, exponent));
  return cast(select(equal(base, 0) & (exponent < 0), 0, rounded), DType::i64);
}

void add_unary_ops(OpTable& table) {
  for (const Prim prim :
       {Prim::sqrt,  Prim::rsqrt, Prim::exp,  Prim::expm1, Prim::log,  Prim::log1p,
        Prim::log2,  Prim::log10, Prim::sin,  Prim::cos,   Prim::tan,  Prim::asin,
        Prim::acos,  Prim::atan,  Prim::sinh, Prim::cosh,  Prim::tanh, Prim::asinh,
        Prim::acosh, Prim::atanh, Prim::erf,  Prim::lgamma}) {
    add_primitive(table, std::string(prim_name(prim)), prim);
  }
  add_primitive(table, "gammaln", Prim::lgamma);
  add_rounding(table, "floor", Prim::floor);
  add_rounding(table, "ceil", Prim::ceil);
  add_rounding(table, "trunc", Prim::trunc);
  add_rounding(table, "rint", Prim::round);
  table.add("round", lower_round);

  add_function(table, "abs", [](Value x) { return x.dtype() == DType::boolean ? x : abs(x); });
  add_function(table, "square", square);
  add_function(table, "sign", sign);
  add_function(table, "isnan", is_nan);
  add_function(table, "isinf", is_infinite);
  add_function(table, "isfinite", is_finite);
  add_function(table, "bitwise_not", [](Value x) { return ~x; });
  add_function(table, "logical_not", [](Value x) { return ~cast(x, DType::boolean); });
  add_float_function(table, "reciprocal", [](Value x) { return 1 / x; });
  table.add("angle", [](OpContext& op) {
    const Value x = to_float(op.tensor(0));
    const Value zero = scalar_like(x, 0);
    const Value angle = select(x < 0, std::numbers::pi, zero);
    op.set(op.saved_before({3, 1}) ? angle : select(is_nan(x), x, angle));
  });

  // These change only where a tensor lives, show it, or act on complex numbers.
  for (const char* name : {"assign", "share_data", "memcpy", "conj", "print"}) {
    add_function(table, name, [](Value x) { return x; });
  }
  table.add("assign_out_", [](OpContext& op) { op.set(op.tensor(0)); }, {{0, 1}});
  table.add("cast", [](OpContext& op) {
    op.set(cast(op.tensor(0), op.dtype_attribute("dtype", op.result_dtype())));
  });
  table.add("increment",
            [](OpContext& op) { op.set(op.tensor(0) + op.attributes().real("value", 1)); });
  table.add("assert", lower_assert, {});
  table.add("scale", lower_scale);
  table.add("pow", lower_pow);
  table.add("clip", lower_clip);
  table.add("shard_index", lower_shard_index);
}

}  // namespace graphc
