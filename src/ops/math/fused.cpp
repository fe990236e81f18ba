// Ops that Paddle fused by hand, spelled out so that they fuse with their neighbours too.

#include "graph/indexing.h"
#include "ops/math/math_ops.h"

namespace graphc {
namespace {

void refuse_quantization(const OpContext& op) {
  if (op.attributes().real("quant_scale", -1) > 0) unsupported("it quantises its result");
}

void lower_causal_softmax(OpContext& op) {
  const Value x = op.tensor(0);
  const Shape matrix = {x.dim(-2), x.dim(-1)};
  const Value row = iota(op.builder(), matrix, 0);
  op.set(softmax(select(iota(op.builder(), matrix, 1) <= row, x, -infinity), -1));
}

/// x + bias + residual, which the op also gives as its second result, then normalised.
void lower_residual_norm(OpContext& op, RowNorm (*normalize)(Value, int, double, Value, Value)) {
  refuse_quantization(op);
  if (!op.has(3) || (op.has(1) && !op.has(2))) unsupported("it lacks a weight or a residual");
  Value x = op.tensor(0);
  if (op.has(2)) x = x + op.tensor(2) * op.attributes().real("residual_alpha", 1);
  if (op.has(1)) x = x + op.tensor(1);
  const int first_axis = normalize_axis(op.attributes().integer("begin_norm_axis"), x.rank());
  const double epsilon = op.attributes().real("epsilon");
  const RowNorm norm = normalize(x, first_axis, epsilon, op.tensor(3), op.optional_tensor(4));
  op.set(norm.result);
  if (op.has(2)) op.set(1, x);
  if (!norm.mean && op.is_used(2)) op.set(2, flatten(norm.inverse_deviation));
}

void lower_bias_activation(OpContext& op) {
  refuse_quantization(op);
  if (op.has(2) || op.has(3) || op.has(4)) unsupported("it rescales its operand");
  const Value x = scale_and_shift(to_float(op.tensor(0)), {}, op.optional_tensor(1));
  const std::string method = op.attributes().text("act_method", "gelu");
  if (method != "swiglu" && method != "geglu") return op.set(named_activation(x, method));
  const auto [gate, value] = halves_of(x);
  op.set(named_activation(gate, method == "swiglu" ? "silu" : "gelu") * value);
}

/// Each feature's partner in its rotation, negated for the first of the two.
Value rotated(Value x, bool pairs_are_adjacent) {
  Shape pairs = x.shape();
  pairs.insert(pairs.end() - 1, floor_div(x.dim(-1), 2));
  pairs.back() = 2;
  const auto [first, second] = halves_of(pairs_are_adjacent ? reshape(x, pairs) : x);
  return reshape(concat({-second, first}, -1), x.shape());
}

/// A table of [positions, features], laid out for q: [batch, sequence, heads, features].
Value angle_table(const OpContext& op, Value table, Value q) {
  if (table.rank() == 4 && (table.dim(0) != 1 || table.dim(2) != 1)) {
    unsupported("its sines differ between samples or heads");
  }
  const Dim positions = table.dim(table.rank() == 4 ? 1 : 0);
  table = reshape(table, {positions, q.dim(3)});
  if (!op.has(5)) return reshape(slice(table, 0, 0, q.dim(1)), {1, q.dim(1), 1, q.dim(3)});
  const Value ids = reshape(checked_index(op.tensor(5), positions), {q.dim(0), q.dim(1), 1, 1});
  return gather(table, {ids, 3}, {q.dim(0), q.dim(1), 1, q.dim(3)});
}

void lower_rotary_embedding(OpContext& op) {
  if (!op.has(3) || !op.has(4)) unsupported("it computes its own sines");
  const auto reordered = [&](Value x) {
    return op.attributes().flag("time_major") ? transpose(x, {1, 0, 2, 3}) : x;
  };
  const Value q = reordered(op.tensor(0));
  const Value sines = angle_table(op, op.tensor(3), q);
  const Value cosines = angle_table(op, op.tensor(4), q);
  const bool pairs_are_adjacent = op.attributes().flag("use_neox_rotary_style", true);
  for (size_t i = 0; i < 3; ++i) {
    if (!op.has(i)) continue;
    const Value x = to_float(reordered(op.tensor(i)));
    const Value turned = rotated(x, pairs_are_adjacent) * cast(sines, x.dtype());
    op.set(i, reordered(fma(x, cast(cosines, x.dtype()), turned)));
  }
}

void lower_gemm_epilogue(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const Value x = attributes.flag("trans_x") ? swap_last_axes(op.tensor(0)) : op.tensor(0);
  const Value y = attributes.flag("trans_y") ? swap_last_axes(op.tensor(1)) : op.tensor(1);
  const Value sum = matrix_product(x, y) + op.tensor(2);
  // cuBLASLt's GELU is the approximate one.
  const std::string activation = attributes.text("activation", "none");
  op.set(activation == "gelu" ? gelu(sum, true) : named_activation(sum, activation));
}

}  // namespace

void add_fused_ops(OpTable& table) {
  table.add("fused_softmax_mask",
            [](OpContext& op) { op.set(softmax(op.tensor(0) + op.tensor(1), -1)); });
  table.add("fused_softmax_mask_upper_triangle", lower_causal_softmax);
  table.add("fused_rms_norm_quant", [](OpContext& op) { lower_residual_norm(op, rms_norm); });
  table.add("fused_bias_residual_layernorm",
            [](OpContext& op) { lower_residual_norm(op, layer_norm); });
  table.add("fused_bias_act", lower_bias_activation);
  table.add("fused_rotary_position_embedding", lower_rotary_embedding);
  table.add("fused_gemm_epilogue", OpClass::library, lower_gemm_epilogue);
}

}  // namespace graphc
