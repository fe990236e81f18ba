// Fake quantisation: floats that hold whole numbers of steps.

#include "ops/math/math_ops.h"
#include "support/error.h"

namespace graphc {
namespace {

double top_level(int64_t bits) {
  if (bits < 1 || bits > 32) throw InputError("{} is no bit length", bits);
  return static_cast<double>((int64_t{1} << (bits - 1)) - 1);
}

/// The number of steps between 0 and the scale.
double top_level(const OpContext& op) {
  const double top =
      op.attributes().real("qmax", top_level(op.attributes().integer("bit_length", 8)));
  if (top == 448 || top == 57344) unsupported("it quantises to float8");
  return top;
}

Value quantize(const OpContext& op, Value x, Value scale, int64_t default_round_type = 1) {
  const double top = top_level(op);
  const Value factor = top * (1 / select(scale <= 1e-30, scale + 1e-6, scale));
  if (op.attributes().integer("round_type", default_round_type) == 0) {
    return clamp(unary(Prim::round, factor * x), -top - 1, top);
  }
  return round_half_away(factor * clamp(x, -scale, scale));
}

/// Sets the first result, to levels or, after a round trip, to values again.
void set_quantized(OpContext& op, Value x, Value scale) {
  const Value levels = quantize(op, x, scale);
  const bool restores = op.name().find("dequantize") != std::string::npos;
  op.set(restores ? levels * scale / top_level(op) : levels);
}

/// With the shape of `x`'s axis, or one number where the axis is negative.
Value spread_scale(Value scale, Value x, int64_t axis) {
  scale = cast(scale, compute_dtype(x.dtype()));
  return axis < 0 ? as_scalar(scale) : along_axis(reshape(scale, {x.dim(axis)}), axis, x.rank());
}

Value largest_magnitude(Value x, int64_t kept_axis) {
  Axes axes = axis_range(0, x.rank());
  if (kept_axis >= 0) axes.erase(axes.begin() + normalize_axis(kept_axis, x.rank()));
  return flatten(reduce(Prim::reduce_max, abs(x), axes, true));
}

void quantize_by_magnitude(OpContext& op, int64_t axis) {
  const Value x = to_float(op.tensor(0));
  const Value scale = largest_magnitude(x, axis);
  set_quantized(op, x, spread_scale(scale, x, axis));
  op.set(1, scale);
}

/// Where an op keeps the moving average of its operand's largest magnitude.
struct AverageSlots {
  size_t sum_operand, weight_operand;
  size_t scale_result, weight_result, sum_result;
};

Value update_average(OpContext& op, Value x, const AverageSlots& slots) {
  const double rate = op.attributes().real("moving_rate", 0.9);
  const Value weight = rate * op.tensor(slots.weight_operand) + 1;
  const Value sum = rate * op.tensor(slots.sum_operand) + as_scalar(largest_magnitude(x, -1));
  op.set(slots.weight_result, weight);
  op.set(slots.sum_result, sum);
  op.set(slots.scale_result, sum / weight);
  return sum / weight;
}

void keep_average(OpContext& op, Value scale, const AverageSlots& slots) {
  if (scale) op.set(slots.scale_result, scale);
  if (op.has(slots.weight_operand)) op.set(slots.weight_result, op.tensor(slots.weight_operand));
  if (op.has(slots.sum_operand)) op.set(slots.sum_result, op.tensor(slots.sum_operand));
}

void quantize_by_moving_average(OpContext& op) {
  constexpr AverageSlots slots{2, 3, 1, 2, 3};
  const Value x = to_float(op.tensor(0));
  Value scale = op.tensor(1);
  if (op.attributes().flag("is_test")) {
    keep_average(op, scale, slots);
  } else {
    scale = update_average(op, x, slots);
  }
  set_quantized(op, x, spread_scale(scale, x, -1));
}

void quantize_by_range(OpContext& op) {
  if (!op.attributes().flag("is_test")) unsupported("it keeps a window of scales");
  const Value x = to_float(op.tensor(0));
  set_quantized(op, x, spread_scale(op.tensor(1), x, -1));
  op.set(1, op.tensor(1));
}

void observe_moving_average(OpContext& op) {
  constexpr AverageSlots slots{1, 2, 1, 2, 3};
  op.set(op.tensor(0));
  if (op.attributes().flag("is_test")) return keep_average(op, {}, slots);
  update_average(op, to_float(op.tensor(0)), slots);
}

constexpr AverageSlots linear_slots{3, 4, 3, 1, 2};

/// Paddle's kernels take a zero point and ignore it.
void lower_quantize_linear(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const int64_t axis = op.attributes().integer("quant_axis", 0);
  Value scale = op.tensor(1);
  keep_average(op, scale, linear_slots);
  if (!op.attributes().flag("is_test", true)) {
    scale = axis < 0 ? update_average(op, x, linear_slots) : largest_magnitude(x, axis);
    op.set(linear_slots.scale_result, scale);
  }
  op.set(op.attributes().flag("only_observer") ? x
                                               : quantize(op, x, spread_scale(scale, x, axis), 0));
}

void lower_dequantize_linear(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  keep_average(op, op.tensor(1), linear_slots);
  if (op.attributes().flag("only_observer")) return op.set(x);
  const Value scale = spread_scale(op.tensor(1), x, op.attributes().integer("quant_axis", 0));
  op.set(x * scale / top_level(op));
}

void dequantize_by_range(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const Value result = x * spread_scale(op.tensor(1), x, -1) / op.attributes().real("max_range");
  op.set_despite_declaration(0, cast(result, op.tensor(1).dtype()));
}

/// A second scale is that of the activations which a layer's weights were multiplied with.
void dequantize_by_channel(OpContext& op) {
  const Attributes& attributes = op.attributes();
  Value x = to_float(op.tensor(0));
  const Tensors scales = op.tensors(1);
  const std::vector<int64_t> bits = attributes.integers("quant_bits", {8});
  if (scales.empty() || scales.size() > 2 || bits.size() < scales.size()) {
    throw InputError("it needs one or two scales, and a bit length for each");
  }
  if (scales.size() == 1) {
    return op.set(x * spread_scale(scales[0], x, attributes.integer("quant_axis", 0)) /
                  top_level(bits[0]));
  }
  x = x * spread_scale(scales[0], x, attributes.integer("x_num_col_dims", 1));
  op.set(x * spread_scale(scales[1], x, -1) / (top_level(bits[0]) * top_level(bits[1])));
}

}  // namespace

void add_quantization_ops(OpTable& table) {
  for (const std::string action : {"quantize", "quantize_dequantize"}) {
    table.add("fake_" + action + "_abs_max", [](OpContext& op) { quantize_by_magnitude(op, -1); });
    table.add("fake_channel_wise_" + action + "_abs_max", [](OpContext& op) {
      quantize_by_magnitude(op, op.attributes().integer("quant_axis", 0));
    });
    table.add("fake_" + action + "_moving_average_abs_max", quantize_by_moving_average, {{1, 1}});
  }
  table.add("fake_quantize_range_abs_max", quantize_by_range, {{1, 1}});
  table.add("moving_average_abs_max_scale", observe_moving_average, {{2, 2}, {3, 1}});
  table.add("fake_dequantize_max_abs", dequantize_by_range);
  table.add("dequantize_abs_max", dequantize_by_range);
  table.add("fake_channel_wise_dequantize_max_abs", dequantize_by_channel);
  table.add("quantize_linear", lower_quantize_linear, {{1, 4}, {2, 3}, {3, 1}});
  table.add("dequantize_linear", lower_dequantize_linear, {{1, 4}, {2, 3}, {3, 1}});
}

}  // namespace graphc
