#include <algorithm>

#include "frontend/legacy/op_rule.h"
#include "support/error.h"

namespace graphc::legacy {
namespace {

/// XShape only carries the dims of X to the gradient op, so X itself can stand for it.
void with_xshape(OpTranslation& op, const Signature& signature) {
  if (!signature.is_gradient) op.set_output("XShape", op.input("X"));
  apply_signature(op, signature);
}

/// The first `flatten` made a matrix, split at `axis`.
void flatten_to_matrix(OpTranslation& op, const Signature& signature) {
  if (signature.is_gradient) return apply_signature(op, signature);
  const ValueId x = op.input("X");
  const int64_t axis = op.integer("axis", 1);
  op.set_output("XShape", x);
  if (axis == 0 || axis == op.rank(x)) {
    op.set_output("Out", op.reshape(x, axis == 0 ? Ints{1, -1} : Ints{-1, 1}));
  } else {
    op.set_output("Out", op.emit("assign", {op.flatten(op.flatten(x, axis, -1), 0, axis - 1)}));
  }
}

void split(OpTranslation& op, const Signature& signature) {
  if (op.integer("num", 0) <= 0) return apply_signature(op, signature);
  apply_signature(op, {"split_with_num", "X int(axis=0,AxisTensor) -> Out*", "num -sections"});
}

/// PIR's op cannot drop axes.
void strided_slice(OpTranslation& op, const Signature& signature) {
  const Ints dropped = op.integers("decrease_axis");
  if (dropped.empty()) return apply_signature(op, signature);
  if (signature.is_gradient) {
    op.replace_input("Out@GRAD", op.unsqueeze(op.input("Out@GRAD"), dropped));
    return apply_signature(op, signature);
  }
  const ValueId x = op.input("Input");
  const ValueType declared = op.declared_type("Out");
  op.find_output("Out")->types[0] = hint(op.dtype(x), Ints(op.rank(x), -1));
  apply_signature(op, signature);
  const ValueId result = op.squeeze(op.output("Out"), dropped);
  op.set_output("Out", declared.dims == Ints{1} ? op.reshape(result, {-1}) : result);
}

void triangle(OpTranslation& op, const Signature& signature) {
  Signature chosen = signature;
  if (!op.flag("lower")) chosen.pir_name = signature.is_gradient ? "triu_grad" : "triu";
  apply_signature(op, chosen);
}

/// The first `expand_as` repeats. That is a broadcast only along dims of 1.
void old_expand_as(OpTranslation& op, const Signature& signature) {
  const Ints from = op.dims(op.input("X"));
  const Ints to = op.dims(op.input("target_tensor"));
  const auto broadcasts = [](int64_t a, int64_t b) { return a == 1 || a == b || a < 0 || b < 0; };
  if (std::equal(from.begin(), from.end(), to.begin(), to.end(), broadcasts)) {
    return apply_signature(op, signature);
  }
  Ints repeats;
  for (size_t axis = 0; axis < from.size() && axis < to.size(); ++axis) {
    if (from[axis] <= 0 || to[axis] <= 0) throw InputError("it repeats along unknown dims");
    repeats.push_back(to[axis] / from[axis]);
  }
  op.replace_attribute("repeat_times", repeats);
  apply_signature(op, {"tile", "X ints(repeat_times) -> Out", ""});
}

void expand_as(OpTranslation& op, const Signature& signature) {
  if (signature.is_gradient || op.has_input("Y") || op.has_input("target_tensor")) {
    return apply_signature(op, signature);
  }
  apply_signature(op, {"expand", "X ints(target_shape) -> Out", ""});
}

void repeat_interleave(OpTranslation& op, const Signature& signature) {
  if (!op.has_input("RepeatsTensor") || signature.is_gradient)
    return apply_signature(op, signature);
  apply_signature(op, {"repeat_interleave_with_tensor_index", "X RepeatsTensor -> Out",
                       "axis:dim=0 output_size=-1 -Repeats"});
}

/// `pad3d` with a depth of 1. The paddings are top, bottom, left, right.
void pad2d(OpTranslation& op, const Signature&) {
  const Ints sides = op.integers("paddings");
  if (sides.size() != 4) throw InputError("attribute 'paddings' must hold four numbers");
  const bool channels_last = op.text("data_format") == "NHWC";
  const std::string mode = op.text("mode", "constant");
  const Ints depth_axis = {channels_last ? 1 : 2};
  const ValueId x = op.unsqueeze(op.input("X"), depth_axis);
  const ValueId padded =
      op.emit("pad3d", {x, op.int_array({sides[2], sides[3], sides[0], sides[1], 0, 0})},
              {{"mode", mode == "edge" ? "replicate" : mode},
               {"pad_value", op.real("pad_value", 0)},
               {"data_format", channels_last ? "NDHWC" : "NCDHW"}},
              hint(op.dtype(x), Ints(op.rank(x), -1)));
  op.set_output(
      "Out", op.emit("squeeze", {padded, op.int_array(depth_axis)}, {}, op.declared_type("Out")));
}

/// Without X, the gradient is cut out by the paddings alone.
void pad(OpTranslation& op, const Signature& signature) {
  if (!signature.is_gradient || op.has_input("X")) return apply_signature(op, signature);
  const Ints paddings = op.integers("paddings");
  Ints axes;
  Ints starts;
  Ints ends;
  for (size_t axis = 0; 2 * axis + 1 < paddings.size(); ++axis) {
    const int64_t before = paddings[2 * axis];
    const int64_t after = paddings[2 * axis + 1];
    if (before < 0 || after < 0) throw InputError("attribute 'paddings' is negative");
    axes.push_back(static_cast<int64_t>(axis));
    starts.push_back(before);
    ends.push_back(after > 0 ? -after : INT64_MAX);
  }
  op.replace_attribute("axes", axes);
  op.replace_attribute("starts", starts);
  op.replace_attribute("ends", ends);
  apply_signature(op, {"slice", "Out' ints(starts) ints(ends) -pad_value -> X'",
                       "axes infer_flags=[] decrease_axis=[] -pad_value"});
}

/// Pads the end of each axis of Y to the size of X.
void pad_constant_like(OpTranslation& op, const Signature& signature) {
  const Ints to = op.dims(op.input("X"));
  const Ints from = op.dims(op.input("Y"));
  if (to.size() != from.size()) throw InputError("its inputs differ in rank");
  Ints paddings;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] < 0 || from[axis] < 0) throw InputError("it pads along unknown dims");
    paddings.insert(paddings.end(), {0, to[axis] - from[axis]});
  }
  op.replace_attribute("paddings", paddings);
  apply_signature(op, signature);
}

/// The first `crop` may take its shape from another tensor.
void old_crop(OpTranslation& op, const Signature& signature) {
  if (op.has_input("Y")) {
    const ValueId y = op.input("Y");
    op.replace_input("Shape", op.emit("shape64", {y}, {}, hint(DType::i64, {op.rank(y)})));
  }
  apply_signature(op, signature);
}

/// The ids of the first `lookup_table` and `one_hot` end in a dim of 1.
void drop_last_dim(OpTranslation& op, std::string_view slot) {
  op.replace_input(slot, op.squeeze(op.input(slot), {-1}));
}

void old_lookup_table(OpTranslation& op, const Signature& signature) {
  drop_last_dim(op, "Ids");
  apply_signature(op, signature);
}

void one_hot(OpTranslation& op, const Signature& signature) {
  const DType dtype = op.dtype_attribute("dtype", DType::f32);
  apply_signature(op, signature);
  if (dtype != DType::f32) op.set_output("Out", op.cast(op.output("Out"), dtype));
}

void old_one_hot(OpTranslation& op, const Signature& signature) {
  drop_last_dim(op, "X");
  one_hot(op, signature);
}

constexpr std::string_view reshape_slots = "X ints(shape=[],ShapeTensor*,Shape) -> Out";
constexpr std::string_view reshape_gradient = "X|XShape -ShapeTensor -Shape Out' -> X'";
constexpr std::string_view unsqueeze_slots = "X ints(axes=[],AxesTensorList*,AxesTensor) -> Out";
constexpr std::string_view transpose_gradient = "-XShape Out' -> X'";
constexpr std::string_view crop_slots =
    "X ints(shape=[],Shape,ShapeTensor*) ints(offsets=[],Offsets,OffsetsTensor*) -> Out";
constexpr std::string_view one_hot_slots = "X int(depth=-1,depth_tensor) -> Out";

/// The rest say where a parameter server keeps the table, and whether its gradient is sparse.
constexpr std::string_view embedding_attributes =
    "padding_idx=-1 sparse=false -is_sparse -is_distributed -remote_prefetch -entry -entry_config "
    "-table_class -table_names -trainer_id -slot -epmap -height_sections";

constexpr OpRule rules[] = {
    {"reshape", "reshape", reshape_slots, "-shape", reshape_gradient},
    {"reshape2", "reshape", reshape_slots, "-shape", reshape_gradient, with_xshape},
    {"squeeze", "squeeze", "X ints(axes=[]) -> Out^", "", "X Out' ints(axes=[]) -> X'"},
    {"squeeze2", "squeeze", "X ints(axes=[]) -> Out^", "", "X|XShape Out' ints(axes=[]) -> X'",
     with_xshape},
    {"unsqueeze", "unsqueeze", unsqueeze_slots, "", "X Out' ints(axes=[]) -> X'"},
    {"unsqueeze2", "unsqueeze", unsqueeze_slots, "",
     "X|XShape Out' ints(axes=[],AxesTensorList*,AxesTensor) -> X'", with_xshape},
    {"flatten", "reshape", "", "-axis", reshape_gradient, flatten_to_matrix},
    {"flatten2", "reshape", "", "-axis", reshape_gradient, flatten_to_matrix},
    {"flatten_contiguous_range", "flatten", "X -> Out", "start_axis=1 stop_axis=1",
     "X|XShape Out' -> X'", with_xshape},
    {"transpose", "transpose", "X -> Out", "perm:axis=[] -data_format", transpose_gradient},
    {"transpose2", "transpose", "X -> Out", "perm:axis=[] -data_format", transpose_gradient,
     with_xshape},

    // The gradient of `split` is a `concat` that still has the split's attributes.
    {"concat", "concat", "X* int(axis=0,AxisTensor) -> Out", "-num -sections",
     "X* Out' int(axis=0,AxisTensor) -> X'*"},
    {"stack", "stack", "X* -> Y", "axis=0", "X*? Y' -> X'*"},
    {"split", "split", "X ints(sections=[],SectionsTensorList*) int(axis=0,AxisTensor) -> Out*", "",
     "", split},
    {"unstack", "unstack", "X -> Y*^", "axis=0 num=0", "Y'* -> X'"},
    {"unbind", "unbind", "X -> Out*^", "axis=0"},
    {"meshgrid", "meshgrid", "X* -> Out*", "", "X* Out'|outputs'* -> X'*"},
    {"broadcast_tensors", "broadcast_tensors", "X* -> Out*", "", "X* Out'* -> X'*"},

    {"slice", "slice",
     "Input ints(starts=[],StartsTensor,StartsTensorList*) "
     "ints(ends=[],EndsTensor,EndsTensorList*) "
     "-> Out^",
     "axes=[] infer_flags=[] decrease_axis=[]",
     "Input Out' ints(starts=[],StartsTensor,StartsTensorList*) "
     "ints(ends=[],EndsTensor,EndsTensorList*) -> Input'"},
    {"strided_slice", "strided_slice",
     "Input ints(starts=[],StartsTensorList*,StartsTensor) "
     "ints(ends=[],EndsTensorList*,EndsTensor) "
     "ints(strides=[],StridesTensorList*,StridesTensor) -> Out",
     "axes=[] -infer_flags",
     "Input Out' ints(starts=[],StartsTensorList*,StartsTensor) "
     "ints(ends=[],EndsTensorList*,EndsTensor) ints(strides=[],StridesTensorList*,StridesTensor) "
     "-> Input'",
     strided_slice},
    {"crop", "crop", crop_slots, "", "", old_crop},
    {"crop_tensor", "crop", crop_slots},

    {"expand", "tile", "X ints(expand_times=[],ExpandTimes,expand_times_tensor*) -> Out", "",
     "X Out' ints(expand_times=[],ExpandTimes,expand_times_tensor*) -> X'"},
    {"tile", "tile", "X ints(repeat_times=[],RepeatTimes,repeat_times_tensor*) -> Out", "",
     "X Out' ints(repeat_times=[],RepeatTimes,repeat_times_tensor*) -> X'"},
    {"expand_v2", "expand", "X ints(shape=[],Shape,expand_shapes_tensor*) -> Out", "",
     "X Out' ints(shape=[],Shape,expand_shapes_tensor*) -> X'"},
    {"expand_as", "expand_as", "X target_tensor -> Out", "target_shape=[]", "", old_expand_as},
    {"expand_as_v2", "expand_as", "X Y|target_tensor -> Out", "target_shape=[]",
     "X -Y -target_tensor Out' -> X'", expand_as},
    {"repeat_interleave", "repeat_interleave", "X -> Out",
     "repeats:Repeats=0 axis:dim=0 output_size=-1", "X Out' -> X'", repeat_interleave},

    {"flip", "flip", "X -> Out", "axis:axis|dims=[]"},
    {"reverse", "flip", "X -> Out", "axis=[]"},
    {"roll", "roll", "X ints(shifts=[],ShiftsTensor) -> Out", "axis:axis|dims=[]",
     "X Out' ints(shifts=[],ShiftsTensor) -> X'"},
    {"tril_triu", "tril", "X -> Out", "diagonal=0", "Out' -> X'", triangle},
    {"diag_v2", "diag", "X -> Out", "offset=0 padding_value=0.0"},
    {"diag", "diag", "Diagonal -> Out", "offset=0 padding_value=0.0"},
    {"diag_embed", "diag_embed", "Input -> Out", "offset=0 dim1=-2 dim2=-1"},
    {"diagonal", "diagonal", "Input -> Out", "offset=0 axis1=0 axis2=1", "Input Out' -> Input'"},
    {"fill_diagonal", "fill_diagonal", "X -> Out", "value=0.0 offset=0 wrap=false"},
    {"pad", "pad", "X real(pad_value=0.0) -> Out", "paddings=[]",
     "X Out' real(pad_value=0.0) -> X'", pad},
    {"pad_constant_like", "pad", "Y real(pad_value=0.0) -> Out", "paddings", "", pad_constant_like},
    {"pad2d", "pad3d", "", "", "", pad2d},
    {"pad3d", "pad3d", "X ints(paddings=[],Paddings) -> Out",
     "mode=constant pad_value:value=0.0 data_format=NCDHW",
     "X Out' ints(paddings=[],Paddings) -> X'"},

    {"gather", "gather", "X Index int(axis=0,Axis) -> Out", "-overwrite",
     "X Index Out' int(axis=0,Axis) -> X'"},
    {"gather_nd", "gather_nd", "X Index -> Out^", "", "X Index Out' -> X'"},
    {"index_select", "index_select", "X Index -> Out", "axis:dim=0", "X Index Out' -> X'"},
    {"index_sample", "index_sample", "X Index -> Out", "", "X Index Out' -> X'"},
    {"take_along_axis", "take_along_axis", "Input Index -> Result", "axis:Axis",
     "Input Index Result' -> Input'"},
    {"put_along_axis", "put_along_axis", "Input Index Value -> Result",
     "axis:Axis reduce:Reduce=assign include_self:Include_self=true"},
    {"scatter", "scatter", "X Ids Updates -> Out", "overwrite=true",
     "Ids Updates Out' -> X' Updates'"},
    {"scatter_nd_add", "scatter_nd_add", "X Index Updates -> Out", "",
     "Index Updates Out' -> X' Updates'"},
    {"index_add", "index_add", "X Index AddValue -> Out", "axis=0",
     "Index AddValue Out' -> X' AddValue'"},
    {"index_put", "index_put", "x indices* value -> out", "accumulate=false"},
    {"multiplex", "multiplex", "X* Ids -> Out"},
    {"masked_select", "masked_select", "X Mask -> Y"},
    {"where_index", "nonzero", "Condition -> Out"},
    {"gather_tree", "gather_tree", "Ids Parents -> Out"},
    {"shard_index", "shard_index", "X -> Out", "index_num nshards shard_id ignore_value=-1"},
    {"lookup_table", "embedding", "Ids W -> Out", embedding_attributes, "Ids W Out' -> W'",
     old_lookup_table},
    {"lookup_table_v2", "embedding", "Ids W -> Out", embedding_attributes, "Ids W Out' -> W'"},
    {"one_hot", "one_hot", one_hot_slots, "allow_out_of_range=false", "", old_one_hot},
    {"one_hot_v2", "one_hot", one_hot_slots, "allow_out_of_range=false", "", one_hot},

    {"read_from_array", "array_read", "X I -> Out"},
    {"write_to_array", "array_write_", "Out X I -> Out"},
    {"lod_array_length", "array_length", "X -> Out"},
    {"tensor_array_to_tensor", "array_to_tensor", "X -> Out OutIndex", "axis=0 use_stack=false"},
};

}  // namespace

std::span<const OpRule> movement_rules() { return rules; }

}  // namespace graphc::legacy
