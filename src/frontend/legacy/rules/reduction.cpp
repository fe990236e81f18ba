#include "frontend/legacy/op_rule.h"

namespace graphc::legacy {
namespace {

/// The gradient of a scalar has the shape [1] in old files.
void make_gradient_scalar(OpTranslation& op) {
  const ValueId gradient = op.input("Out@GRAD");
  if (op.rank(gradient) == 1) op.replace_input("Out@GRAD", op.reshape(gradient, {}));
}

/// `reduce_all` overrides the axes; PIR says the same with an empty list.
void reduce(OpTranslation& op, const Signature& signature) {
  op.take("in_dtype");
  const ValueId x = op.input("X");
  if (op.flag("reduce_all") && !op.has_input("dim")) op.replace_attribute("dim", Ints{});
  const DType dtype = op.dtype_attribute("out_dtype", op.dtype(x));
  if (signature.is_gradient) {
    const int64_t axes = std::ssize(op.integers("dim"));
    const bool is_total = !op.has_input("dim") && (axes == 0 || axes == op.rank(x));
    if (is_total && !op.flag("keep_dim")) make_gradient_scalar(op);
  } else if (dtype != op.dtype(x)) {
    op.replace_input("X", op.cast(x, dtype));
  }
  apply_signature(op, signature);
}

/// Paddle now sums narrow integers into int64. It used to keep their dtype, as a file's types show.
void reduce_sum(OpTranslation& op, const Signature& signature) {
  const DType dtype = op.dtype(op.input("X"));
  const bool is_narrow_integer = !is_float(dtype) && dtype != DType::i64;
  if (!signature.is_gradient && is_narrow_integer && op.integer("out_dtype", -1) < 0) {
    const DType declared = op.declared_type("Out").dtype;
    op.replace_input("X", op.cast(op.input("X"), is_integer(declared) ? declared : DType::i64));
  }
  reduce(op, signature);
}

void mean(OpTranslation& op, const Signature& signature) {
  if (signature.is_gradient) make_gradient_scalar(op);
  apply_signature(op, signature);
}

/// Before `_v2`, these tests gave one answer for the whole tensor.
void test_whole_tensor(OpTranslation& op, const Signature& signature) {
  const ValueId x = op.input("X");
  op.replace_input("X", op.emit(signature.pir_name, {x}, {}, hint(DType::boolean, op.dims(x))));
  apply_signature(
      op, {signature.pir_name == "isfinite" ? "all" : "any", "X -> Out^", "axis=[] keepdim=false"});
}

constexpr std::string_view axis_operand = "X ints(dim=[0],AxisTensorList*,AxisTensor) -> Out^";
constexpr std::string_view axis_attribute = "axis:dim=[0] keepdim:keep_dim=false";
constexpr std::string_view keepdim = "keepdim:keep_dim=false reduce_all=false";
constexpr std::string_view linear_gradient = "X -Out Out' ints(dim=[0]) -> X'";
constexpr std::string_view gradient_with_result = "X Out Out' ints(dim=[0]) -> X'";
constexpr std::string_view arg_attributes = "keepdims=false flatten=false dtype=int64";
constexpr std::string_view scan_attributes = "flatten=false exclusive=false reverse=false";

constexpr OpRule rules[] = {
    {"reduce_sum", "sum", axis_operand, "keepdim:keep_dim=false reduce_all=false dtype:out_dtype",
     linear_gradient, reduce_sum},
    {"reduce_mean", "mean", axis_operand, keepdim, linear_gradient, reduce},
    {"reduce_max", "max", axis_operand, keepdim, gradient_with_result, reduce},
    {"reduce_min", "min", axis_operand, keepdim, gradient_with_result, reduce},
    {"reduce_prod", "prod", axis_operand, keepdim, gradient_with_result, reduce},
    {"reduce_amax", "amax", "X -> Out^", axis_attribute, "X Out Out' -> X'", reduce},
    {"reduce_amin", "amin", "X -> Out^", axis_attribute, "X Out Out' -> X'", reduce},
    {"reduce_all", "all", "X -> Out^", axis_attribute, "", reduce},
    {"reduce_any", "any", "X -> Out^", axis_attribute, "", reduce},
    {"frobenius_norm", "frobenius_norm", axis_operand, "keep_dim=false reduce_all=false",
     gradient_with_result, reduce},
    {"mean", "mean_all", "X -> Out^", "", "X Out' -> X'", mean},
    {"logsumexp", "logsumexp", "X -> Out^", "axis=[] keepdim=false reduce_all=false",
     "X Out Out' -> X'"},
    {"p_norm", "p_norm", "X -> Out^",
     "porder=2.0 axis=-1 epsilon=1e-12 keepdim=false asvector=false", "X Out Out' -> X'"},
    {"l1_norm", "l1_norm", "X -> Out^"},
    {"squared_l2_norm", "squared_l2_norm", "X -> Out^", "", "X Out' -> X'"},
    {"dist", "dist", "X Y -> Out^", "p=2.0", "X Y Out Out' -> X' Y'"},
    {"trace", "trace", "Input -> Out^", "offset=0 axis1=0 axis2=1", "Input Out' -> Input'"},
    {"equal_all", "equal_all", "X Y -> Out^"},
    {"isfinite", "isfinite", "", "", "", test_whole_tensor},
    {"isinf", "isinf", "", "", "", test_whole_tensor},
    {"isnan", "isnan", "", "", "", test_whole_tensor},

    {"arg_max", "argmax", "X int(axis) -> Out^", arg_attributes},
    {"arg_min", "argmin", "X int(axis) -> Out^", arg_attributes},
    {"cumsum", "cumsum", "X int(axis=-1) -> Out", scan_attributes, "X Out' int(axis=-1) -> X'"},
    {"cumprod", "cumprod", "X -> Out", "dim exclusive=false reverse=false", "X Out Out' -> X'"},
    {"cummax", "cummax", "x -> out indices", "axis=-1 dtype=int64", "x indices out' -> x'"},
    {"cummin", "cummin", "x -> out indices", "axis=-1 dtype=int64", "x indices out' -> x'"},
    {"logcumsumexp", "logcumsumexp", "X -> Out",
     "axis=-1 flatten=false exclusive=false reverse=false"},
    {"softmax", "softmax", "X -> Out", "axis=-1 -data_format", "Out Out' -> X'"},
    {"log_softmax", "log_softmax", "X -> Out", "axis=-1", "Out Out' -> X'"},
    {"gumbel_softmax", "gumbel_softmax", "X -> Out", "temperature=1.0 hard=false axis=-1",
     "Out Out' -> X'"},
    {"fused_softmax_mask", "fused_softmax_mask", "X Mask -> Out"},
    {"fused_softmax_mask_upper_triangle", "fused_softmax_mask_upper_triangle", "X -> Out"},

    {"top_k", "topk", "X int(k=1,K) -> Out Indices", "axis=-1 largest=true sorted=true"},
    {"top_k_v2", "topk", "X int(k=1,K) -> Out Indices", "axis=-1 largest=true sorted=true",
     "X Indices Out' int(k=1,K) -> X'"},
    {"argsort", "argsort", "X -> Out Indices", "axis=-1 descending=false stable=false",
     "Indices X Out' -> X'"},
    {"kthvalue", "kthvalue", "X -> Out^ Indices^", "k=1 axis=-1 keepdim=false"},
    {"mode", "mode", "X -> Out^ Indices^", "axis=-1 keepdim=false"},
    {"nanmedian", "nanmedian", "X -> Out^ MedianIndex", "axis=[] keepdim=true mode=avg"},
    {"searchsorted", "searchsorted", "SortedSequence Values -> Out", "out_int32=false right=false"},
    {"unique", "unique", "X -> Out Indices Index Counts",
     "return_index=false return_inverse=false return_counts=false axis=[] dtype=int64 "
     "is_sorted=false"},
    {"unique_consecutive", "unique_consecutive", "X -> Out Index Counts",
     "return_inverse=false return_counts=false axis=[] dtype=int64"},
    {"bincount", "bincount", "X Weights? int(minlength=0) -> Out"},
    {"segment_pool", "segment_pool", "X SegmentIds -> Out SummedIds", "pooltype=SUM"},
    {"graph_send_recv", "send_u_recv",
     "X Src_index Dst_index ints(out_size=[0],Out_size) -> Out Dst_count",
     "reduce_op:reduce_op|pool_type=SUM"},
    {"histogram", "histogram", "X Weight? -> Out", "bins=100 min=0.0 max=0.0 density=false"},
};

}  // namespace

std::span<const OpRule> reduction_rules() { return rules; }

}  // namespace graphc::legacy
