#include <limits>
#include <numbers>

#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

namespace graphc::training {
namespace {

/// The gradient of a function of one operand, given the tensor that Paddle kept for it: the
/// function's operand `x` or its result `y`.
using Rule = Value (*)(Value kept, Value dy);
using RuleWithAttributes = Value (*)(Value kept, Value dy, const Attributes& attributes);

void add_rule(OpTable& table, const char* name, Rule rule) {
  table.add(name, [rule](OpContext& op) { op.set(rule(widen(op.tensor(0)), op.tensor(1))); });
}

void add_rule(OpTable& table, const char* name, RuleWithAttributes rule) {
  table.add(name, [rule](OpContext& op) {
    op.set(rule(widen(op.tensor(0)), widen(op.tensor(1)), op.attributes()));
  });
}

Value only_between(Value x, Operand low, Operand high, Value dy) {
  return only_where((x > low) & (x < high), dy);
}

Value silu_slope(Value x) {
  const Value gate = sigmoid(x);
  return gate * (1 + x * (1 - gate));
}

Value gelu_grad(Value x, Value dy, const Attributes& attributes) {
  constexpr double root_two_over_pi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  if (!attributes.flag("approximate")) {
    const Value probability = 0.5 * (1 + unary(Prim::erf, x * (std::numbers::sqrt2 / 2)));
    const Value density = exp(-0.5 * square(x)) * (root_two_over_pi / 2);
    return dy * (probability + x * density);
  }
  constexpr double cubic = 0.044715;
  const Value gate = tanh(root_two_over_pi * x * (1 + cubic * square(x)));
  const Value inner_slope = root_two_over_pi * (1 + 3 * cubic * square(x));
  return dy * 0.5 * (1 + gate + x * (1 - square(gate)) * inner_slope);
}

Value mish_grad(Value x, Value dy, const Attributes& attributes) {
  const Value softplus = select(x > attributes.real("lambda", 20), x, log1p_exp(x));
  const Value gate = tanh(softplus);
  return dy * (gate - x * (1 - square(gate)) * unary(Prim::expm1, -softplus));
}

void logit_grad(OpContext& op) {
  const Value x = widen(op.tensor(0));
  const double margin = op.attributes().real("eps", 1e-6);
  const bool gives_nan = margin == 0 && !op.saved_before({3, 1});
  const double outside = gives_nan ? std::numeric_limits<double>::quiet_NaN() : 0;
  const Value slope = op.tensor(1) / (x * (1 - x));
  op.set(select((x < margin) | (x > 1 - margin), outside, slope));
}

void pow_grad(OpContext& op) {
  const Value x = widen(op.tensor(0));
  const double exponent = op.attributes().real("y");
  if (exponent == 0 && !op.saved_before({3, 0})) return op.set(filled_like(x, 0));
  const Value scaled = op.tensor(1) * exponent;
  op.set(scaled * power(x, exponent - 1));
}

void clip_grad(OpContext& op) {
  const Value x = widen(op.tensor(0));
  const Value low = op.scalar(2, "min", x.dtype());
  const Value high = op.scalar(3, "max", x.dtype());
  const bool passes_at_bounds = !op.saved_before({3, 1});
  const Value above = passes_at_bounds ? x >= low : x > low;
  op.set(only_where(above & (passes_at_bounds ? x <= high : x < high), op.tensor(1)));
}

void prelu_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Value dy = widen(op.tensor(2));
  const std::string mode = op.attributes().text("mode", "all");
  Value slope = op.tensor(1);
  if (mode == "channel") {
    const bool channels_last = op.attributes().text("data_format", "NCHW").back() == 'C';
    slope = along_axis(flatten(slope), channels_last ? x.rank() - 1 : 1, x.rank());
  } else if (mode == "all") {
    slope = as_scalar(slope);
  }
  op.set(0, select(x > 0, dy, dy * slope));
  set_if_wanted(op, 1, [&] {
    return reshape(sum_to_shape(select(x > 0, 0, dy * x), slope.shape()), op.tensor(1).shape());
  });
}

/// With one operand, its two halves are the gate and the value.
void swiglu_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Value dy = op.tensor(2);
  const Dim width = dy.dim(-1);
  const Value gate = op.has(1) ? x : slice(x, -1, 0, width);
  const Value value = op.has(1) ? op.tensor(1) : slice(x, -1, width, width);
  const Value gate_gradient = dy * value * silu_slope(gate);
  const Value value_gradient = dy * gate * sigmoid(gate);
  if (op.has(1)) {
    op.set(0, gate_gradient);
    op.set(1, value_gradient);
  } else {
    op.set(reshape(concat({gate_gradient, value_gradient}, -1), x.shape()));
  }
}

void add_maths_from_operand(OpTable& table) {
  using std::numbers::inv_sqrtpi;
  add_rule(table, "abs_grad", [](Value x, Value dy) { return dy * sign(x); });
  add_rule(table, "acos_grad", [](Value x, Value dy) { return -dy / sqrt(1 - square(x)); });
  add_rule(table, "acosh_grad", [](Value x, Value dy) { return dy / sqrt(square(x) - 1); });
  add_rule(table, "asin_grad", [](Value x, Value dy) { return dy / sqrt(1 - square(x)); });
  add_rule(table, "asinh_grad", [](Value x, Value dy) { return dy / sqrt(1 + square(x)); });
  add_rule(table, "atan_grad", [](Value x, Value dy) { return dy / (1 + square(x)); });
  add_rule(table, "atanh_grad", [](Value x, Value dy) { return dy / (1 - square(x)); });
  add_rule(table, "cos_grad", [](Value x, Value dy) { return -dy * unary(Prim::sin, x); });
  add_rule(table, "cosh_grad", [](Value x, Value dy) { return dy * unary(Prim::sinh, x); });
  add_rule(table, "erf_grad",
           [](Value x, Value dy) { return dy * (2 * inv_sqrtpi) * exp(-square(x)); });
  add_rule(table, "log_grad", [](Value x, Value dy) { return dy / x; });
  add_rule(table, "log10_grad", [](Value x, Value dy) { return dy / (x * std::numbers::ln10); });
  add_rule(table, "log1p_grad", [](Value x, Value dy) { return dy / (1 + x); });
  add_rule(table, "log2_grad", [](Value x, Value dy) { return dy / (x * std::numbers::ln2); });
  table.add("logit_grad", logit_grad);
  table.add("pow_grad", pow_grad);
  add_rule(table, "sin_grad", [](Value x, Value dy) { return dy * unary(Prim::cos, x); });
  add_rule(table, "sinh_grad", [](Value x, Value dy) { return dy * unary(Prim::cosh, x); });
  add_rule(table, "square_grad", [](Value x, Value dy) { return dy * 2 * x; });
  add_rule(table, "tan_grad", [](Value x, Value dy) { return dy / square(unary(Prim::cos, x)); });
  table.add("clip_grad", clip_grad);
  for (const char* step : {"ceil_grad", "floor_grad", "round_grad", "trunc_grad"}) {
    table.add(step, [](OpContext& op) { op.set(filled_like(op.tensor(0), 0)); });
  }
}

void add_rules_from_result(OpTable& table) {
  add_rule(table, "erfinv_grad",
           [](Value y, Value dy) { return dy * exp(square(y)) / (2 * std::numbers::inv_sqrtpi); });
  add_rule(table, "exp_grad", [](Value y, Value dy) { return dy * y; });
  add_rule(table, "expm1_grad", [](Value y, Value dy) { return dy * (y + 1); });
  add_rule(table, "reciprocal_grad", [](Value y, Value dy) { return -dy * square(y); });
  add_rule(table, "relu_grad", [](Value y, Value dy) { return only_where(y > 0, dy); });
  add_rule(table, "relu6_grad", [](Value y, Value dy) { return only_between(y, 0, 6, dy); });
  add_rule(table, "rsqrt_grad", [](Value y, Value dy) { return -0.5 * dy * y * square(y); });
  add_rule(table, "sigmoid_grad", [](Value y, Value dy) { return dy * y * (1 - y); });
  add_rule(table, "sqrt_grad", [](Value y, Value dy) { return 0.5 * dy / y; });
  add_rule(table, "tanh_grad", [](Value y, Value dy) { return dy * (1 - square(y)); });
  add_rule(table, "hardsigmoid_grad", [](Value y, Value dy, const Attributes& attributes) {
    return only_between(y, 0, 1, dy * attributes.real("slope", 0.2));
  });
  add_rule(table, "selu_grad", [](Value y, Value dy, const Attributes& attributes) {
    const double scale = attributes.real("scale");
    return dy * select(y > 0, scale, y + scale * attributes.real("alpha"));
  });
  table.add("elu_grad", [](OpContext& op) {
    const Value negative_slope = op.tensor(1) + op.attributes().real("alpha", 1);
    op.set(op.tensor(2) * select(op.tensor(0) > 0, 1, negative_slope));
  });
}

void add_smooth_activations(OpTable& table) {
  add_rule(table, "celu_grad", [](Value x, Value dy, const Attributes& attributes) {
    return select(x > 0, dy, dy * exp(x / attributes.real("alpha", 1)));
  });
  add_rule(table, "gelu_grad", gelu_grad);
  add_rule(table, "logsigmoid_grad", [](Value x, Value dy) { return dy * sigmoid(-x); });
  add_rule(table, "mish_grad", mish_grad);
  add_rule(table, "softplus_grad", [](Value x, Value dy, const Attributes& attributes) {
    const Value scaled = x * attributes.real("beta", 1);
    return select(scaled > attributes.real("threshold", 20), dy, dy * sigmoid(scaled));
  });
  add_rule(table, "softsign_grad", [](Value x, Value dy) { return dy / square(1 + abs(x)); });
  add_rule(table, "stanh_grad", [](Value x, Value dy, const Attributes& attributes) {
    const double inner = attributes.real("scale_a");
    return dy * (inner * attributes.real("scale_b")) * (1 - square(tanh(x * inner)));
  });
  add_rule(table, "swish_grad", [](Value x, Value dy) { return dy * silu_slope(x); });
  add_rule(table, "tanh_shrink_grad", [](Value x, Value dy) { return dy * square(tanh(x)); });
  table.add("silu_grad", [](OpContext& op) { op.set(op.tensor(2) * silu_slope(op.tensor(0))); });
  table.add("swiglu_grad", swiglu_grad);
}

void add_piecewise_activations(OpTable& table) {
  for (const char* shrink : {"hardshrink_grad", "softshrink_grad"}) {
    add_rule(table, shrink, [](Value x, Value dy, const Attributes& attributes) {
      return only_where(abs(x) > attributes.real("threshold", 0.5), dy);
    });
  }
  add_rule(table, "hardswish_grad", [](Value x, Value dy) {
    return only_where(x > -3, dy * select(x < 3, x / 3 + 0.5, 1));
  });
  add_rule(table, "hardtanh_grad", [](Value x, Value dy, const Attributes& attributes) {
    return only_between(x, attributes.real("t_min"), attributes.real("t_max"), dy);
  });
  add_rule(table, "leaky_relu_grad", [](Value x, Value dy, const Attributes& attributes) {
    return select(x > 0, dy, dy * attributes.real("negative_slope"));
  });
  add_rule(table, "thresholded_relu_grad", [](Value x, Value dy, const Attributes& attributes) {
    return only_where(x > attributes.real("threshold", 1), dy);
  });
  table.add("prelu_grad", prelu_grad);
  table.add("rrelu_grad", [](OpContext& op) {
    op.set(select(op.tensor(0) > 0, widen(op.tensor(2)), op.tensor(2) * op.tensor(1)));
  });
  // Quantisation-aware training treats rounding as if it had the slope 1.
  for (const char* name : {"fake_quantize_dequantize_abs_max_grad",
                           "fake_channel_wise_quantize_dequantize_abs_max_grad",
                           "fake_quantize_dequantize_moving_average_abs_max_grad"}) {
    table.add(name, [](OpContext& op) { op.set(op.tensor(0)); });
  }
}

}  // namespace

void add_activation_gradients(OpTable& table) {
  add_maths_from_operand(table);
  add_rules_from_result(table);
  add_smooth_activations(table);
  add_piecewise_activations(table);
}

}  // namespace graphc::training
