#include <cstdlib>

#include "frontend/legacy/op_rule.h"
#include "support/error.h"

namespace graphc::legacy {
namespace {

/// Where `axis` is given, the operand of lower rank starts at that axis of the other, and not at
/// its end. Returns `operand` padded so that NumPy's rule does the same.
ValueId aligned_at(OpTranslation& op, ValueId operand, int64_t axis, int64_t rank) {
  // Paddle 1.x lets trailing dims of 1 hang over the end.
  while (op.rank(operand) > std::max<int64_t>(rank - axis, 0) && op.dims(operand).back() == 1) {
    operand = op.squeeze(operand, {-1});
  }
  return op.align(operand, axis, rank);
}

void broadcasting(OpTranslation& op, const Signature& signature) {
  int64_t axis = op.integer("axis", -1);
  op.replace_attribute("axis", -1);
  // Old gradient ops lack X, which had the shape of the result.
  if (signature.is_gradient && !op.has_input("X")) op.replace_input("X", op.input("Out@GRAD"));
  const int64_t x_rank = op.rank(op.input("X"));
  const int64_t y_rank = op.rank(op.input("Y"));
  const int64_t difference = std::abs(x_rank - y_rank);
  if (axis < 0) axis += difference + 1;
  if (axis == difference) return apply_signature(op, signature);

  const std::string_view slot = x_rank < y_rank ? "X" : "Y";
  const ValueId original = op.input(slot);
  op.replace_input(slot, aligned_at(op, original, axis, std::max(x_rank, y_rank)));
  apply_signature(op, signature);
  const std::string gradient = std::string(slot) + "@GRAD";
  if (op.output(gradient) != no_value) {
    op.set_output(gradient, op.reshape_like(op.output(gradient), original));
  }
}

void refuse_gradient_of_variant(const Signature& signature) {
  if (signature.is_gradient) throw InputError("its constants differ from those of the PIR op");
}

// PIR fixed the constants of the next three activations. Other values are spelled out.

void hard_swish(OpTranslation& op, const Signature& signature) {
  const double threshold = op.real("threshold", 6);
  const double divisor = op.real("scale", 6);
  const double offset = op.real("offset", 3);
  if (threshold == 6 && divisor == 6 && offset == 3) return apply_signature(op, signature);
  refuse_gradient_of_variant(signature);
  const ValueId x = op.input("X");
  const ValueId gated = op.emit("multiply", {x, op.clip(op.scale(x, 1, offset), 0, threshold)});
  op.set_output("Out", op.emit("divide", {gated, op.full({}, divisor, op.dtype(x))}));
}

void relu6(OpTranslation& op, const Signature& signature) {
  const double threshold = op.real("threshold", 6);
  if (threshold == 6) return apply_signature(op, signature);
  refuse_gradient_of_variant(signature);
  op.set_output("Out", op.clip(op.input("X"), 0, threshold));
}

void swish(OpTranslation& op, const Signature& signature) {
  const double beta = op.real("beta", 1);
  if (beta == 1) return apply_signature(op, signature);
  refuse_gradient_of_variant(signature);
  const ValueId x = op.input("X");
  op.set_output("Out", op.emit("multiply", {x, op.emit("sigmoid", {op.scale(x, beta)})}));
}

void soft_relu(OpTranslation& op, const Signature&) {
  const double threshold = op.real("threshold", 40);
  const ValueId clipped = op.clip(op.input("X"), -threshold, threshold);
  op.set_output("Out", op.emit("log1p", {op.emit("exp", {clipped})}));
}

void power(OpTranslation& op, const Signature& signature) {
  if (!op.has_input("FactorTensor") || signature.is_gradient) return apply_signature(op, signature);
  op.take("factor");
  const ValueId x = op.input("X");
  const ValueId exponent = op.cast(op.reshape(op.input("FactorTensor"), {}), op.dtype(x));
  op.set_output("Out", op.emit("elementwise_pow", {x, exponent}));
}

/// The tolerances are tensors, or else text.
void closeness(OpTranslation& op, const Signature& signature) {
  const auto supply = [&](std::string_view slot, std::string_view name, std::string_view fallback) {
    const double tolerance = std::strtod(op.text(name, fallback).c_str(), nullptr);
    if (!op.has_input(slot)) op.replace_input(slot, op.full({1}, tolerance, DType::f64));
  };
  supply("Rtol", "rtol", "1e-5");
  supply("Atol", "atol", "1e-8");
  apply_signature(op, signature);
}

void assertion(OpTranslation& op, const Signature&) {
  op.skip_input("Data");
  op.take("summarize");
  op.append({"assert", {op.input("Cond")}});
  op.expect_no_outputs();
}

constexpr std::string_view unary = "X -> Out";
constexpr std::string_view binary = "X Y -> Out";
constexpr std::string_view from_input = "X Out' -> X'";
constexpr std::string_view from_result = "Out Out' -> X'";
constexpr std::string_view from_both = "X Out Out' -> X'";
constexpr std::string_view from_gradient = "Out' -> X'";
constexpr std::string_view binary_gradient = "X Y -Out Out' -> X' Y'";
constexpr std::string_view lower_case_binary = "x y -> out";

constexpr OpRule rules[] = {
    {"elementwise_add", "add", binary, "", binary_gradient, broadcasting},
    {"elementwise_sub", "subtract", binary, "", binary_gradient, broadcasting},
    {"elementwise_mul", "multiply", binary, "", binary_gradient, broadcasting},
    {"elementwise_div", "divide", binary, "", "X Y Out Out' -> X' Y'", broadcasting},
    {"elementwise_max", "maximum", binary, "", binary_gradient, broadcasting},
    {"elementwise_min", "minimum", binary, "", binary_gradient, broadcasting},
    {"elementwise_fmax", "fmax", binary, "", binary_gradient, broadcasting},
    {"elementwise_fmin", "fmin", binary, "", binary_gradient, broadcasting},
    {"elementwise_pow", "elementwise_pow", binary, "", binary_gradient, broadcasting},
    {"elementwise_mod", "remainder", binary, "", "", broadcasting},
    {"elementwise_floordiv", "floor_divide", binary, "", "", broadcasting},
    {"elementwise_heaviside", "heaviside", binary, "", binary_gradient, broadcasting},
    {"grad_add", "add", binary, "", "", broadcasting},
    {"minus", "subtract", binary},
    {"atan2", "atan2", "X1 X2 -> Out", "", "X1 X2 Out' -> X1' X2'"},
    {"copysign", "copysign", lower_case_binary},
    {"nextafter", "nextafter", lower_case_binary},
    {"swiglu", "swiglu", "x y? -> out", "", "x y? out' -> x' y'"},
    {"lerp", "lerp", "X Y Weight -> Out", "", "X Y Weight Out Out' -> X' Y'"},
    {"where", "where", "Condition X Y -> Out", "", "Condition X Y Out' -> X' Y'"},
    {"masked_fill", "masked_fill", "x mask value -> out"},
    {"sum", "add_n", "X* -> Out"},

    {"equal", "equal", binary, "", "", broadcasting},
    {"not_equal", "not_equal", binary, "", "", broadcasting},
    {"less_than", "less_than", binary, "", "", broadcasting},
    {"less_equal", "less_equal", binary, "", "", broadcasting},
    {"greater_than", "greater_than", binary, "", "", broadcasting},
    {"greater_equal", "greater_equal", binary, "", "", broadcasting},
    {"isclose", "isclose", "Input Other Rtol Atol -> Out", "equal_nan=false", "", closeness},
    {"allclose", "allclose", "Input Other Rtol Atol -> Out^", "equal_nan=false", "", closeness},
    {"isfinite_v2", "isfinite", unary},
    {"isinf_v2", "isinf", unary},
    {"isnan_v2", "isnan", unary},
    {"logical_and", "logical_and", binary},
    {"logical_or", "logical_or", binary},
    {"logical_xor", "logical_xor", binary},
    {"logical_not", "logical_not", unary},
    {"bitwise_and", "bitwise_and", binary},
    {"bitwise_or", "bitwise_or", binary},
    {"bitwise_xor", "bitwise_xor", binary},
    {"bitwise_not", "bitwise_not", unary},
    {"bitwise_left_shift", "bitwise_left_shift", lower_case_binary, "is_arithmetic=true"},
    {"bitwise_right_shift", "bitwise_right_shift", lower_case_binary, "is_arithmetic=true"},

    {"assign", "assign", unary},
    {"share_data", "assign", unary},
    {"memcpy", "assign", unary, "-dst_place_type"},
    {"print", "assign", "In -> Out",
     "-first_n -message -summarize -print_tensor_name -print_tensor_type -print_tensor_shape "
     "-print_tensor_layout -print_tensor_lod -print_phase -is_forward"},
    {"assert", "assert", "", "", "", assertion},
    {"cast", "cast", unary, "dtype:out_dtype -in_dtype"},
    {"scale", "scale", "X real(scale=1.0,ScaleTensor) -> Out", "bias=0.0 bias_after_scale=true"},
    {"increment", "increment", unary, "value:step=1.0"},
    {"clip", "clip", "X real(min,Min) real(max,Max) -> Out", "",
     "X Out' real(min,Min) real(max,Max) -> X'"},
    {"pow", "pow", unary, "y:factor=1.0", from_input, power},

    {"abs", "abs", unary, "", from_input},
    {"acos", "acos", unary, "", from_input},
    {"acosh", "acosh", unary, "", from_input},
    {"angle", "angle", unary},
    {"asin", "asin", unary, "", from_input},
    {"asinh", "asinh", unary, "", from_input},
    {"atan", "atan", unary, "", from_input},
    {"atanh", "atanh", unary, "", from_input},
    {"ceil", "ceil", unary, "", from_gradient},
    {"cos", "cos", unary, "", from_input},
    {"cosh", "cosh", unary, "", from_input},
    {"digamma", "digamma", unary, "", from_input},
    {"erf", "erf", unary, "", from_input},
    {"erfinv", "erfinv", unary, "", from_result},
    {"exp", "exp", unary, "", from_result},
    {"expm1", "expm1", unary, "", from_result},
    {"floor", "floor", unary, "", from_gradient},
    {"gammaln", "gammaln", "x -> out"},
    {"i0", "i0", "x -> out"},
    {"i0e", "i0e", "x -> out"},
    {"i1", "i1", "x -> out"},
    {"i1e", "i1e", "x -> out"},
    {"lgamma", "lgamma", unary, "", from_input},
    {"log", "log", unary, "", from_input},
    {"log10", "log10", unary, "", from_input},
    {"log1p", "log1p", unary, "", from_input},
    {"log2", "log2", unary, "", from_input},
    {"logit", "logit", unary, "eps=1e-6", from_input},
    {"reciprocal", "reciprocal", unary, "", from_result},
    {"rint", "rint", "x -> out"},
    {"round", "round", unary, "decimals=0", from_gradient},
    {"rsqrt", "rsqrt", unary, "", from_result},
    {"sign", "sign", unary},
    {"sin", "sin", unary, "", from_input},
    {"sinh", "sinh", unary, "", from_input},
    {"sqrt", "sqrt", unary, "", from_result},
    {"square", "square", unary, "", from_input},
    {"tan", "tan", unary, "", from_input},
    {"trunc", "trunc", unary, "", from_gradient},

    {"brelu", "hardtanh", unary, "t_min=0.0 t_max=24.0", from_input},
    {"celu", "celu", unary, "alpha=1.0", from_input},
    {"elu", "elu", unary, "alpha=1.0", from_both},
    {"gelu", "gelu", unary, "approximate=false", from_input},
    {"hard_shrink", "hardshrink", unary, "threshold=0.5", from_input},
    {"hard_sigmoid", "hardsigmoid", unary, "slope=0.2 offset=0.5", from_result},
    {"hard_swish", "hardswish", unary, "", from_input, hard_swish},
    {"leaky_relu", "leaky_relu", unary, "negative_slope:alpha=0.02", from_input},
    {"logsigmoid", "logsigmoid", unary, "", from_input},
    {"mish", "mish", unary, "lambda:threshold=20.0", from_input},
    {"prelu", "prelu", "X Alpha -> Out", "data_format=NCHW mode=all", "X Alpha Out' -> X' Alpha'"},
    {"relu", "relu", unary, "", from_result},
    {"relu6", "relu6", unary, "", from_result, relu6},
    {"rrelu", "rrelu", "X -> Out Noise", "lower=0.125 upper=0.33333334 is_test=false",
     "X Noise Out' -> X'"},
    {"selu", "selu", unary, "scale=1.050701 alpha=1.6732632", from_result},
    {"sigmoid", "sigmoid", unary, "", from_result},
    {"silu", "silu", unary, "", from_both},
    {"soft_relu", "soft_relu", "", "", "", soft_relu},
    {"softplus", "softplus", unary, "beta=1.0 threshold=20.0", from_input},
    {"softshrink", "softshrink", unary, "threshold:lambda=0.5", from_input},
    {"softsign", "softsign", unary, "", from_input},
    {"stanh", "stanh", unary, "scale_a=0.67 scale_b=1.7159", from_input},
    {"swish", "swish", unary, "", from_input, swish},
    {"tanh", "tanh", unary, "", from_result},
    {"tanh_shrink", "tanh_shrink", unary, "", from_input},
    {"thresholded_relu", "thresholded_relu", unary, "threshold=1.0 value=0.0", from_input},
};

}  // namespace

std::span<const OpRule> elementwise_rules() { return rules; }

}  // namespace graphc::legacy
