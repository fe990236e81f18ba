#include "ops/math/math_ops.h"

#include "ops/families.h"
#include "support/text.h"

namespace graphc {

void add_math_ops(OpTable& table) {
  add_activation_ops(table);
  add_binary_ops(table);
  add_creation_ops(table);
  add_einsum_op(table);
  add_fused_ops(table);
  add_loss_ops(table);
  add_norm_ops(table);
  add_order_statistics(table);
  add_product_ops(table);
  add_quantization_ops(table);
  add_random_ops(table);
  add_reduction_ops(table);
  add_segment_ops(table);
  add_special_functions(table);
  add_unary_ops(table);
}

void add_float_function(OpTable& table, std::string name, Value (*formula)(Value)) {
  table.add(std::move(name), [formula](OpContext& op) { op.set(formula(to_float(op.tensor(0)))); });
}

void add_float_function(OpTable& table, std::string name,
                        Value (*formula)(Value, const Attributes&)) {
  table.add(std::move(name),
            [formula](OpContext& op) { op.set(formula(to_float(op.tensor(0)), op.attributes())); });
}

int channel_axis(Value x, const std::string& format) {
  return normalize_axis(format.ends_with('C') ? -1 : 1, x.rank());
}

Value scale_and_shift(Value x, Value scale, Value bias) {
  const auto matched = [&](Value other) { return cast(other, compute_dtype(x.dtype())); };
  if (scale && bias) return fma(x, matched(scale), matched(bias));
  if (scale) return x * matched(scale);
  return bias ? x + matched(bias) : x;
}

Value named_activation(Value x, const std::string& name) {
  if (name.empty() || name == "none" || name == "identity") return x;
  if (name == "relu") return maximum(x, 0);
  if (name == "gelu") return gelu(x, false);
  if (name == "silu" || name == "swish") return x * sigmoid(x);
  if (name == "sigmoid") return sigmoid(x);
  if (name == "tanh") return tanh(x);
  unsupported("the activation '" + printable(name) + "' is unknown");
}

}  // namespace graphc
