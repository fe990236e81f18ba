#include "frontend/legacy/op_rule.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc::legacy {
namespace {

/// An activation that an optimisation pass folded into the op's attributes.
ValueId activate(OpTranslation& op, ValueId x, const std::string& name) {
  if (name.empty() || name == "identity") return x;
  if (name == "relu" || name == "sigmoid" || name == "tanh") return op.emit(name, {x});
  if (name == "gelu" || name == "gelu_erf" || name == "gelu_tanh") {
    return op.emit("gelu", {x}, {{"approximate", name == "gelu_tanh"}});
  }
  if (name == "hard_swish") return op.emit("hardswish", {x});
  if (name == "relu6") {
    const double limit = op.real("fuse_alpha", 0);
    return op.clip(x, 0, limit > 0 ? limit : 6);
  }
  if (name == "leaky_relu") {
    return op.emit("leaky_relu", {x}, {{"negative_slope", op.real("fuse_alpha", 0)}});
  }
  throw InputError("the fused activation '{}' is not supported", printable(name));
}

/// Paddle applies these in its oneDNN kernels only, so a file that asks for one and rules those
/// kernels out has no clear meaning.
void apply_fused_activation(OpTranslation& op, const Signature& signature, std::string_view slot) {
  std::string name = op.text("fuse_activation");
  if (op.flag("fuse_relu") || op.flag("fuse_with_relu")) name = "relu";
  if (name.empty()) return;
  const bool uses_onednn = op.flag("use_onednn") || op.flag("use_mkldnn", true);
  if (signature.is_gradient || !uses_onednn || op.output(slot) == no_value) {
    throw InputError("it has the fused activation '{}', which Paddle applies only with oneDNN",
                     printable(name));
  }
  op.set_output(slot, activate(op, op.output(slot), name));
}

ValueId per_channel(OpTranslation& op, ValueId vector, int64_t rank, bool channels_last) {
  return op.align(vector, channels_last ? rank - 1 : 1, rank);
}

void convolution(OpTranslation& op, const Signature& signature) {
  if (!signature.is_gradient && op.flag("fuse_relu_before_depthwise_conv")) {
    op.replace_input("Input", op.emit("relu", {op.input("Input")}));
  }
  apply_signature(op, signature);
  if (!signature.is_gradient && op.has_input("Bias")) {
    const ValueId bias = per_channel(op, op.input("Bias"), op.rank(op.input("Filter")),
                                     op.text("data_format").ends_with('C'));
    op.set_output("Output", op.emit("add", {op.output("Output"), bias}));
  }
  apply_fused_activation(op, signature, "Output");
}

void batch_norm(OpTranslation& op, const Signature& signature) {
  apply_signature(op, signature);
  apply_fused_activation(op, signature, "Y");
}

/// The first `matmul` multiplies its product by `alpha`.
void scaled_matmul(OpTranslation& op, const Signature& signature) {
  const double alpha = op.real("alpha", 1);
  if (alpha != 1 && signature.is_gradient) {
    op.replace_input("Out@GRAD", op.scale(op.input("Out@GRAD"), alpha));
  }
  apply_signature(op, signature);
  if (alpha != 1 && !signature.is_gradient) op.set_output("Out", op.scale(op.output("Out"), alpha));
}

/// `mul` multiplies the trailing dims of X by the leading dims of Y, each taken as one.
void mul(OpTranslation& op, const Signature& signature) {
  const ValueId x = op.input("X");
  const ValueId y = op.input("Y");
  const int64_t x_split = op.integer("x_num_col_dims", 1);
  const int64_t y_split = op.integer("y_num_col_dims", 1);
  op.replace_input("X", op.flatten(x, x_split, -1));
  op.replace_input("Y", op.flatten(op.flatten(y, y_split, -1), 0, y_split - 1));
  if (signature.is_gradient) {
    op.replace_input("Out@GRAD", op.flatten(op.input("Out@GRAD"), x_split, -1));
  }
  apply_signature(op, signature);

  const auto restore_gradient = [&](std::string_view slot, ValueId original) {
    if (op.output(slot) != no_value)
      op.set_output(slot, op.reshape_like(op.output(slot), original));
  };
  if (op.input("X") != x) restore_gradient("X@GRAD", x);
  if (op.input("Y") != y) restore_gradient("Y@GRAD", y);
  if (!signature.is_gradient && op.rank(y) > y_split + 1) {
    Ints shape(x_split, 0);
    const Ints y_dims = op.dims(y);
    shape.insert(shape.end(), y_dims.begin() + y_split, y_dims.end());
    op.set_output("Out", op.reshape(op.output("Out"), shape));
  }
}

void fully_connected(OpTranslation& op, const Signature& signature) {
  op.replace_input("Input", op.flatten(op.input("Input"), op.integer("in_num_col_dims", 1), -1));
  apply_signature(op, signature);
  ValueId result = op.output("Out");
  if (op.has_input("Bias")) result = op.emit("add", {result, op.reshape(op.input("Bias"), {-1})});
  op.set_output("Out", activate(op, result, op.text("activation_type")));
}

/// A batch of dot products kept a last dim of 1 before Paddle 2.5.
void dot(OpTranslation& op, const Signature& signature) {
  const bool keeps_dim = !signature.is_gradient && op.declared_type("Out").dims.size() == 2;
  apply_signature(op, signature);
  if (keeps_dim) op.set_output("Out", op.reshape(op.output("Out"), {-1, 1}));
}

/// The cosine between the rows of X and those of Y, which may have just one.
void cosine_similarity(OpTranslation& op, const Signature&) {
  const ValueId x = op.flatten(op.input("X"), 1, -1);
  const ValueId y = op.flatten(op.input("Y"), 1, -1);
  const auto row_dots = [&](ValueId a, ValueId b) {
    return op.emit("sum", {op.emit("multiply", {a, b}), op.int_array({1})},
                   {{"keepdim", true}, {"dtype", std::string(dtype_name(op.dtype(a)))}},
                   hint(op.dtype(a), {-1, 1}));
  };
  const ValueId x_norm = op.emit("sqrt", {row_dots(x, x)});
  const ValueId y_norm = op.emit("sqrt", {row_dots(y, y)});
  op.set_output("XNorm", x_norm);
  op.set_output("YNorm", y_norm);
  op.set_output("Out", op.emit("divide", {row_dots(x, y), op.emit("multiply", {x_norm, y_norm})}));
}

void affine_channel(OpTranslation& op, const Signature&) {
  const ValueId x = op.input("X");
  const bool channels_last = op.text("data_layout") == "NHWC";
  const ValueId scale = per_channel(op, op.input("Scale"), op.rank(x), channels_last);
  const ValueId bias = per_channel(op, op.input("Bias"), op.rank(x), channels_last);
  op.set_output("Out", op.emit("add", {op.emit("multiply", {x, scale}), bias}));
}

/// Normalises each column by running sums: (x - sum / size) * sqrt(size / square_sum).
void data_norm(OpTranslation& op, const Signature&) {
  if (op.integer("slot_dim", -1) > 0) throw InputError("attribute 'slot_dim' is not supported");
  if (op.rank(op.input("X")) != 2) throw InputError("its input is not a matrix");
  for (const char* for_gradient : {"epsilon", "summary_decay_rate", "sync_stats", "data_layout"}) {
    op.take(for_gradient);
  }
  const ValueId size = op.input("BatchSize");
  const ValueId means = op.emit("divide", {op.input("BatchSum"), size});
  const ValueId scales = op.emit("sqrt", {op.emit("divide", {size, op.input("BatchSquareSum")})});
  op.set_output("Means", means);
  op.set_output("Scales", scales);
  op.set_output("Y", op.emit("multiply", {op.emit("subtract", {op.input("X"), means}), scales}));
}

/// Files before Paddle 3 give the range by its bit length alone.
void linear_quantisation(OpTranslation& op, const Signature& signature) {
  const int64_t bits = op.integer("bit_length", 8);
  if (bits < 1 || bits > 32) throw InputError("attribute 'bit_length' is out of range");
  const int64_t magnitude = int64_t{1} << (bits - 1);
  if (!op.has_attribute("qmin")) op.replace_attribute("qmin", -magnitude);
  if (!op.has_attribute("qmax")) op.replace_attribute("qmax", magnitude - 1);
  apply_signature(op, signature);
}

/// The gradient op finds the operands under the names of XShape.
void einsum(OpTranslation& op, const Signature& signature) {
  apply_signature(op, signature);
  BoundOutput* copies = signature.is_gradient ? nullptr : op.find_output("XShape");
  if (copies != nullptr && copies->types.size() == op.inputs("Operands").size()) {
    copies->values = op.inputs("Operands");
  }
}

/// Until Paddle 3.2, this was the name of the op that also adds a residual.
void rms_norm(OpTranslation& op, const Signature& signature) {
  if (signature.is_gradient || !op.has_input("norm_weight")) return apply_signature(op, signature);
  apply_signature(op,
                  {"fused_rms_norm_quant",
                   "x bias? residual? norm_weight norm_bias? -> out residual_out inv_var",
                   "epsilon begin_norm_axis quant_scale=-1.0 -quant_round_type -quant_max_bound "
                   "-quant_min_bound"});
}

constexpr std::string_view conv_slots = "Input Filter -> Output";
constexpr std::string_view conv_gradient = "Input Filter Output' -> Input' Filter'";
constexpr std::string_view conv2d_attributes =
    "strides=[1,1] paddings=[0,0] padding_algorithm=EXPLICIT dilations=[1,1] groups=1 "
    "data_format=NCHW";
constexpr std::string_view transposed_slots = "Input Filter ints(output_size=[]) -> Output";
constexpr std::string_view transposed_gradient =
    "Input Filter Output' ints(output_size=[]) -> Input' Filter'";
constexpr std::string_view transposed_attributes =
    "strides=[1,1] paddings=[0,0] output_padding=[] padding_algorithm=EXPLICIT groups=1 "
    "dilations=[1,1] data_format=NCHW";
constexpr std::string_view deformable_attributes =
    "strides=[1,1] paddings=[0,0] dilations=[1,1] deformable_groups=1 groups=1 im2col_step=64";
constexpr std::string_view product_gradient = "X Y Out' -> X' Y'";
constexpr std::string_view not_transposed = "transpose_x=false transpose_y=false";

constexpr std::string_view batch_norm_slots =
    "X Mean Variance Scale? Bias? -> Y MeanOut VarianceOut SavedMean SavedVariance ReserveSpace";
constexpr std::string_view batch_norm_attributes =
    "is_test=false momentum=0.9 epsilon=1e-5 data_format:data_layout=NCHW use_global_stats=false "
    "trainable_statistics=false";
constexpr std::string_view batch_norm_gradient =
    "X Scale? Bias? MeanOut|Mean? VarianceOut|Variance? SavedMean SavedVariance ReserveSpace? Y' "
    "-> X' Scale' Bias'";

constexpr std::string_view linear_slots =
    "X Scale ZeroPoint InAccum? InState? -> Y OutState OutAccum OutScale";
constexpr std::string_view linear_attributes =
    "quant_axis=0 bit_length=8 qmin qmax round_type=0 is_test=true only_observer=false "
    "-moving_rate";
constexpr std::string_view moving_slots =
    "X InScale InAccum? InState? -> Out OutScale OutState OutAccum";
constexpr std::string_view moving_attributes =
    "moving_rate=0.9 bit_length=8 is_test=false round_type=1";

constexpr OpRule rules[] = {
    {"matmul_v2", "matmul", "X Y -> Out^", "transpose_x:trans_x=false transpose_y:trans_y=false",
     product_gradient},
    {"matmul", "matmul", "X Y -> Out^",
     "transpose_x:transpose_X=false transpose_y:transpose_Y=false", product_gradient,
     scaled_matmul},
    {"mul", "matmul", "X Y -> Out", not_transposed, product_gradient, mul},
    {"fc", "matmul", "Input W -> Out", not_transposed, "", fully_connected},
    {"bmm", "bmm", "X Y -> Out", "", product_gradient},
    {"mv", "mv", "X Vec -> Out", "", "X Vec Out' -> X' Vec'"},
    {"dot", "dot", "X Y -> Out^", "", product_gradient, dot},
    {"addmm", "addmm", "Input X Y -> Out", "beta:Beta=1.0 alpha:Alpha=1.0",
     "Input X Y Out' -> Input' X' Y'"},
    {"einsum", "einsum", "Operands* -> Out^ _ _ -InnerCache -XShape", "equation",
     "x_shape|Operands* _ -InnerCache Out' -> Operands'*", einsum},
    {"multi_dot", "multi_dot", "X* -> Out^"},
    {"bilinear_tensor_product", "bilinear", "X Y Weight Bias? -> Out"},
    {"kron", "kron", "X Y -> Out"},
    {"cross", "cross", "X Y -> Out", "axis:dim=9"},
    {"inverse", "inverse", "Input -> Output"},

    {"conv2d", "conv2d", conv_slots, conv2d_attributes, conv_gradient, convolution},
    {"depthwise_conv2d", "depthwise_conv2d", conv_slots, conv2d_attributes, conv_gradient,
     convolution},
    {"conv3d", "conv3d", conv_slots,
     "strides=[1,1,1] paddings=[0,0,0] padding_algorithm=EXPLICIT groups=1 dilations=[1,1,1] "
     "data_format=NCDHW",
     conv_gradient, convolution},
    {"conv2d_transpose", "conv2d_transpose", transposed_slots, transposed_attributes,
     transposed_gradient, convolution},
    {"depthwise_conv2d_transpose", "depthwise_conv2d_transpose", transposed_slots,
     transposed_attributes, transposed_gradient, convolution},
    {"conv3d_transpose", "conv3d_transpose", conv_slots,
     "strides=[1,1,1] paddings=[0,0,0] output_padding=[] output_size=[] padding_algorithm=EXPLICIT "
     "groups=1 dilations=[1,1,1] data_format=NCHW",
     conv_gradient, convolution},
    {"deformable_conv", "deformable_conv", "Input Offset Filter Mask? -> Output",
     deformable_attributes},
    {"deformable_conv_v1", "deformable_conv", "Input Offset Filter _ -> Output",
     deformable_attributes},

    {"rnn", "rnn",
     "Input PreState* WeightList* SequenceLength? _ -> Out _ State* _ -DropoutState -Reserve",
     "dropout_prob=0.0 is_bidirec=false input_size=10 hidden_size=100 num_layers=1 mode=RNN_TANH "
     "seed=0 is_test=false"},
    {"warpctc", "warpctc", "Logits Label LogitsLength? LabelLength? -> Loss WarpCTCGrad",
     "blank=0 norm_by_times=false"},
    {"warprnnt", "warprnnt", "input label input_lengths label_lengths -> loss warprnntgrad",
     "blank=0 fastemit_lambda=0.0"},
    {"hierarchical_sigmoid", "hsigmoid_loss",
     "X Label W Bias? PathTable? PathCode? -> Out PreOut _ -W_Out",
     "num_classes=2 -is_sparse -remote_prefetch -trainer_id"},
    {"viterbi_decode", "viterbi_decode", "Input Transition Length -> Scores Path",
     "include_bos_eos_tag=true"},
    {"flash_attn", "flash_attn",
     "q k v fixed_seed_offset? attn_mask? -> out softmax softmax_lse seed_offset",
     "dropout=0.0 causal=false return_softmax=false is_test=false rng_name="},

    {"batch_norm", "batch_norm", batch_norm_slots, batch_norm_attributes, batch_norm_gradient,
     batch_norm},
    // On one device there is nothing to synchronise.
    {"sync_batch_norm", "batch_norm", batch_norm_slots, batch_norm_attributes, batch_norm_gradient,
     batch_norm},
    {"layer_norm", "layer_norm", "X Scale? Bias? -> Y Mean Variance",
     "epsilon=1e-5 begin_norm_axis=1", "X Scale? Bias? Mean Variance Y' -> X' Scale' Bias'"},
    {"group_norm", "group_norm", "X Scale? Bias? -> Y Mean Variance",
     "epsilon=1e-5 groups data_format:data_layout=NCHW",
     "X Scale? Bias? Y Mean Variance Y' -> X' Scale' Bias'"},
    {"instance_norm", "instance_norm", "X Scale? Bias? -> Y SavedMean SavedVariance",
     "epsilon=1e-5 -momentum", "X Scale? Bias? SavedMean SavedVariance Y' -> X' Scale' Bias'"},
    {"rms_norm", "rms_norm", "x scale? -> y invvar", "normalized_shape=[] epsilon=1e-5",
     "x scale? invvar y' -> x' scale'", rms_norm},
    {"renorm", "renorm", "X -> Out", "p axis max_norm"},
    {"norm", "norm", "X -> Out Norm", "axis epsilon=1e-10 is_test=false", "X Norm Out' -> X'"},
    {"lrn", "lrn", "X -> Out MidOut", "n=5 k=2.0 alpha=1e-4 beta=0.75 data_format=NCHW"},
    {"spectral_norm", "spectral_norm", "Weight U V -> Out", "dim=0 power_iters=1 eps=1e-12"},
    {"affine_channel", "affine_channel", "", "", "", affine_channel},
    {"data_norm", "data_norm", "", "", "", data_norm},
    {"cos_sim", "cos_sim", "", "", "", cosine_similarity},
    {"maxout", "maxout", "X -> Out", "groups axis=1"},
    {"dropout", "dropout", "X Seed? real(dropout_prob=0.5) -> Out Mask",
     "is_test=false mode:dropout_implementation=downgrade_in_infer seed=0 fix_seed=false",
     "Mask Out' real(dropout_prob=0.5) -> X'"},

    {"quantize_linear", "quantize_linear", linear_slots, linear_attributes, "",
     linear_quantisation},
    {"dequantize_linear", "dequantize_linear", linear_slots, linear_attributes, "",
     linear_quantisation},
    {"fake_quantize_abs_max", "fake_quantize_abs_max", "X -> Out OutScale",
     "bit_length=8 round_type=1"},
    {"fake_quantize_dequantize_abs_max", "fake_quantize_dequantize_abs_max", "X -> Out OutScale",
     "bit_length=8 round_type=1"},
    {"fake_channel_wise_quantize_abs_max", "fake_channel_wise_quantize_abs_max",
     "X -> Out OutScale", "bit_length=8 round_type=1 quant_axis=0 is_test=false"},
    {"fake_channel_wise_quantize_dequantize_abs_max",
     "fake_channel_wise_quantize_dequantize_abs_max", "X -> Out OutScale",
     "bit_length=8 round_type=1 quant_axis=0"},
    {"fake_quantize_moving_average_abs_max", "fake_quantize_moving_average_abs_max", moving_slots,
     moving_attributes},
    {"fake_quantize_dequantize_moving_average_abs_max",
     "fake_quantize_dequantize_moving_average_abs_max", moving_slots, moving_attributes},
    {"fake_quantize_range_abs_max", "fake_quantize_range_abs_max",
     "X InScale Iter? -> Out OutScale OutScales",
     "window_size=10000 bit_length=8 is_test=false round_type=1"},
    {"moving_average_abs_max_scale", "moving_average_abs_max_scale",
     "X InAccum? InState? -> Out OutScale OutState OutAccum", "moving_rate=0.9 is_test=false"},
    {"fake_dequantize_max_abs", "fake_dequantize_max_abs", "X Scale -> Out", "max_range"},
    {"fake_channel_wise_dequantize_max_abs", "fake_channel_wise_dequantize_max_abs",
     "X Scales* -> Out", "quant_bits=[8] quant_axis=0 x_num_col_dims=1"},
    {"dequantize_abs_max", "dequantize_abs_max", "X Scale -> Out", "max_range"},
};

}  // namespace

std::span<const OpRule> network_rules() { return rules; }

}  // namespace graphc::legacy
