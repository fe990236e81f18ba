#include "ops/math/math_ops.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Unlike clamp, turns NaN into `low`, as Paddle's GPU kernels of the hard activations do.
Value saturate(Value x, double low, double high) { return minimum(select(x > low, x, low), high); }

Value silu(Value x) { return x / (1 + exp(-x)); }

Value softplus(Value x, double beta, double threshold) {
  const Value scaled = x * beta;
  return select(scaled > threshold, x, unary(Prim::log1p, exp(scaled)) / beta);
}

Value exponential_unit(Value x, Value exponent, double alpha) {
  return select(x > 0, x, unary(Prim::expm1, exponent) * alpha);
}

Value logit(Value x, const Attributes& attributes) {
  const double eps = attributes.real("eps", 1e-6);
  const Value p = eps == 0 ? x : clamp(x, eps, 1 - scalar_like(x, eps));
  return log(p / (1 - p));
}

Value softshrink(Value x, const Attributes& attributes) {
  const double threshold = attributes.real("threshold", 0.5);
  return x - clamp(x, -threshold, threshold);
}

void lower_prelu(OpContext& op) {
  const Value x = op.tensor(0);
  Value slope = cast(op.tensor(1), compute_dtype(x.dtype()));
  const std::string mode = op.attributes().text("mode", "all");
  if (mode == "channel") {
    const int axis = channel_axis(x, op.attributes().text("data_format", "NCHW"));
    slope = along_axis(reshape(slope, {x.dim(axis)}), axis, x.rank());
  } else if (mode == "element") {
    Shape sample = x.shape();
    sample[normalize_axis(0, x.rank())] = 1;
    slope = reshape(slope, sample);
  } else {
    slope = as_scalar(slope);
  }
  op.set(select(x > 0, x, x * slope));
}

void lower_swiglu(OpContext& op) {
  const Value x = op.tensor(0);
  const auto [gate, value] = op.has(1) ? std::pair(x, op.tensor(1)) : halves_of(x);
  op.set(silu(widen(gate)) * value);
}

}  // namespace

std::pair<Value, Value> halves_of(Value x) {
  const Dim half = floor_div(x.dim(-1), 2);
  x.builder().require_equal(half * 2, x.dim(-1));
  return {slice(x, -1, 0, half), slice(x, -1, half, half)};
}

void add_activation_ops(OpTable& table) {
  const auto add = [&](const char* name, auto formula) {
    add_float_function(table, name, +formula);
  };
  using A = const Attributes&;

  table.add("relu", [](OpContext& op) { op.set(maximum(op.tensor(0), 0)); });
  add("relu6", [](Value x, A a) {
    const double top = a.real("threshold", 6);
    return select(x < top, maximum(x, 0), top);
  });
  add("leaky_relu",
      [](Value x, A a) { return select(x > 0, x, x * a.real("negative_slope", 0.02)); });
  add("thresholded_relu",
      [](Value x, A a) { return select(x > a.real("threshold", 1), x, a.real("value", 0)); });
  add("elu", [](Value x, A a) { return exponential_unit(x, x, a.real("alpha", 1)); });
  add("celu", [](Value x, A a) {
    const double alpha = a.real("alpha", 1);
    return exponential_unit(x, x / alpha, alpha);
  });
  add("selu", [](Value x, A a) {
    return exponential_unit(x, x, a.real("alpha", 1.6732632423543772)) *
           a.real("scale", 1.0507009873554805);
  });
  table.add("gelu",
            [](OpContext& op) { op.set(gelu(op.tensor(0), op.attributes().flag("approximate"))); });

  add("sigmoid", sigmoid);
  add("silu", silu);
  add("swish", [](Value x, A a) { return x / (1 + exp(-(x * a.real("beta", 1)))); });
  add("logsigmoid", [](Value x) { return -log1p_exp(-x); });
  add("logit", logit);
  add("softplus",
      [](Value x, A a) { return softplus(x, a.real("beta", 1), a.real("threshold", 20)); });
  add("mish", [](Value x, A a) { return x * tanh(softplus(x, 1, a.real("lambda", 20))); });
  add("softsign", [](Value x) { return x / (1 + abs(x)); });
  add("stanh",
      [](Value x, A a) { return tanh(x * a.real("scale_a", 0.67)) * a.real("scale_b", 1.7159); });
  add("tanh_shrink", [](Value x) { return x - tanh(x); });
  add("softshrink", softshrink);

  add("hardtanh",
      [](Value x, A a) { return saturate(x, a.real("t_min", 0), a.real("t_max", 24)); });
  add("hardsigmoid", [](Value x, A a) {
    return saturate(fma(x, a.real("slope", 0.2), a.real("offset", 0.5)), 0, 1);
  });
  add("hardswish", [](Value x, A a) {
    const Value gate = clamp(x + a.real("offset", 3), 0, a.real("threshold", 6));
    return gate * x * (1 / a.real("scale", 6));
  });
  add("hardshrink", [](Value x, A a) { return select(abs(x) <= a.real("threshold", 0.5), 0, x); });

  add("softmax", [](Value x, A a) { return softmax(x, a.integer("axis", -1)); });
  add("log_softmax", [](Value x, A a) { return log_softmax(x, a.integer("axis", -1)); });
  table.add("prelu", lower_prelu);
  table.add("swiglu", lower_swiglu);
}

}  // namespace graphc
