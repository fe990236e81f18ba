#pragma once

#include <limits>
#include <utility>

#include "ops/formulas.h"
#include "ops/op_context.h"

// The families of maths ops, and what they share.
namespace graphc {

void add_activation_ops(OpTable& table);
void add_binary_ops(OpTable& table);
void add_creation_ops(OpTable& table);
void add_einsum_op(OpTable& table);
void add_fused_ops(OpTable& table);
void add_loss_ops(OpTable& table);
void add_norm_ops(OpTable& table);
void add_order_statistics(OpTable& table);
void add_product_ops(OpTable& table);
void add_quantization_ops(OpTable& table);
void add_random_ops(OpTable& table);
void add_reduction_ops(OpTable& table);
void add_segment_ops(OpTable& table);
void add_special_functions(OpTable& table);
void add_unary_ops(OpTable& table);

/// For the getters of OpContext, where a value is always an attribute.
inline constexpr size_t no_operand = std::numeric_limits<size_t>::max();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Adds an op whose result is `formula` of its first operand, taken as a float.
void add_float_function(OpTable& table, std::string name, Value (*formula)(Value));
void add_float_function(OpTable& table, std::string name,
                        Value (*formula)(Value, const Attributes&));

/// The operand or attribute `shape` of an op that makes a tensor.
Shape requested_shape(const OpContext& op, size_t operand);
/// The attribute `shape`, with one dim taken from the first operand.
Shape batch_size_like_shape(const OpContext& op);

/// The axis of the channels under a format such as "NCHW", "NHWC" or "NLC".
int channel_axis(Value x, const std::string& format);

/// `x` times `scale` plus `bias`, of which either may be absent.
Value scale_and_shift(Value x, Value scale, Value bias);

/// A power of integers as a GPU finds it: in float64, rounded, and 0 for 0 to a negative power.
Value whole_power(Value base, Value exponent);

/// The axes stay, with extent 1.
Value p_norm(Value x, double order, const Axes& axes);

/// Whether a batch norm in training has just one value for each channel. It is then the identity.
bool is_lone_sample(const OpContext& op, const Dim& count);

/// A norm over the axes from `first_axis` on. `scale` and `bias` may be absent.
struct RowNorm {
  Value result;
  Value mean;
  Value variance;
  Value inverse_deviation;
};
RowNorm layer_norm(Value x, int first_axis, double epsilon, Value scale, Value bias);
RowNorm rms_norm(Value x, int first_axis, double epsilon, Value scale, Value bias);

/// The two halves of the last axis.
std::pair<Value, Value> halves_of(Value x);

/// The activation that a fused op names in an attribute; "" and "none" are the identity.
Value named_activation(Value x, const std::string& name);

}  // namespace graphc
