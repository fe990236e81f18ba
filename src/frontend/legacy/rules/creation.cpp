#include <algorithm>
#include <charconv>

#include "frontend/legacy/op_rule.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc::legacy {
namespace {

/// `value` is only a float, so the exact number is kept as text beside it.
Attribute fill_value(OpTranslation& op, DType dtype) {
  const Attribute* rounded = op.take("value").find("value");
  const std::string text = op.text("str_value");
  if (text.empty()) {
    const bool is_exact_integer = rounded != nullptr && std::holds_alternative<int64_t>(*rounded);
    return is_exact_integer ? *rounded : op.real("value", 0);
  }
  if (text == "True" || text == "False") return text == "True" ? 1.0 : 0.0;
  const char* end = text.data() + text.size();
  int64_t integer = 0;
  const auto parsed = std::from_chars(text.data(), end, integer);
  if (is_integer(dtype) && parsed.ec == std::errc() && parsed.ptr == end) return integer;
  double real = 0;
  if (std::from_chars(text.data(), end, real).ec == std::errc()) return real;
  throw InputError("attribute 'str_value' is '{}', not a number", printable(text));
}

void fill_with_shape(OpTranslation& op, ValueId shape, DType dtype) {
  const Attribute constant = fill_value(op, dtype);
  const ValueId value =
      op.has_input("ValueTensor") ? op.input("ValueTensor") : op.full({1}, constant, dtype);
  op.set_output("Out", op.emit("full_with_tensor", {value, shape},
                               {{"dtype", std::string(dtype_name(dtype))}},
                               hint(dtype, op.declared_type("Out").dims)));
}

void fill_constant(OpTranslation& op, const Signature&) {
  const DType dtype = op.dtype_attribute("dtype", DType::f32);
  if (op.has_input("ValueTensor") || op.has_input("ShapeTensor") ||
      op.has_input("ShapeTensorList")) {
    return fill_with_shape(op, signature_operand(op, "ints(shape=[],ShapeTensor,ShapeTensorList*)"),
                           dtype);
  }
  const Ints shape = op.integers("shape");
  if (std::any_of(shape.begin(), shape.end(), [](int64_t dim) { return dim < 0; })) {
    throw InputError("attribute 'shape' has an unknown dim");
  }
  op.set_output("Out", op.full(shape, fill_value(op, dtype), dtype));
}

/// The attribute `shape`, with one dim taken from the input.
ValueId shape_with_batch_size(OpTranslation& op) {
  const ValueId x = op.input("Input");
  const Ints shape = op.integers("shape");
  const int64_t from = op.integer("input_dim_idx", 0);
  const int64_t to = op.integer("output_dim_idx", 0);
  if (from < 0 || from >= op.rank(x) || to < 0 || to >= std::ssize(shape)) {
    throw InputError("the axis of the batch size is out of range");
  }
  const ValueId dims = op.emit("shape64", {x}, {}, hint(DType::i64, {op.rank(x)}));
  std::vector<ValueId> elements;
  for (const int64_t dim : shape) elements.push_back(op.full({}, dim, DType::i64));
  elements[to] = op.emit("slice", {dims, op.int_array({from}), op.int_array({from + 1})},
                         {{"axes", Ints{0}}, {"infer_flags", Ints{1}}, {"decrease_axis", Ints{0}}},
                         hint(DType::i64, {}));
  return op.int_array_of(elements);
}

void fill_batch_size_like(OpTranslation& op, const Signature&) {
  fill_with_shape(op, shape_with_batch_size(op), op.dtype_attribute("dtype", DType::f32));
}

void uniform(OpTranslation& op, const Signature& signature) {
  if (op.integer("diag_num", 0) != 0) throw InputError("attribute 'diag_num' is not supported");
  if (op.has_input("Input")) op.replace_input("ShapeTensor", shape_with_batch_size(op));
  apply_signature(op, signature);
}

/// Before Paddle 2.6, constants sat in one of several lists, by their dtype.
void gather_values(OpTranslation& op) {
  for (const char* name : {"bool_values", "int32_values", "int64_values", "fp16_values",
                           "fp32_values", "fp64_values"}) {
    if (op.take(name).reals(name).empty()) continue;
    op.replace_attribute("values", *op.take(name).find(name));
  }
}

void assign_value(OpTranslation& op, const Signature& signature) {
  gather_values(op);
  apply_signature(op, signature);
}

void set_value_gradient(OpTranslation& op, const Signature& signature) {
  // Paddle 3 no longer clears the gradient where a number was written.
  if (!op.has_input("ValueTensor") && op.release() >= Release{3, 0}) {
    throw InputError("it has no input 'ValueTensor'");
  }
  apply_signature(op, {"set_value_with_tensor_grad", signature.slots, signature.attributes, true});
}

void set_value(OpTranslation& op, const Signature& signature) {
  gather_values(op);
  if (signature.is_gradient) return set_value_gradient(op, signature);
  if (!op.has_input("ValueTensor")) return apply_signature(op, signature);
  apply_signature(op, {"set_value_with_tensor",
                       "Input ValueTensor ints(starts=[],StartsTensorList*) "
                       "ints(ends=[],EndsTensorList*) ints(steps=[],StepsTensorList*) -> Out",
                       "axes=[] decrease_axes=[] none_axes=[] -shape -values -dtype"});
}

/// -1 columns means a square.
void eye(OpTranslation& op, const Signature& signature) {
  if (!op.has_input("num_columns") && op.integer("num_columns", -1) < 0) {
    op.replace_input("num_columns", signature_operand(op, "int(num_rows)"));
  }
  apply_signature(op, signature);
}

constexpr std::string_view random_shape = "ints(shape=[],ShapeTensor,ShapeTensorList*) -> Out";
constexpr std::string_view uniform_slots =
    "ints(shape=[],ShapeTensor,ShapeTensorList*) real(min=-1.0) real(max=1.0) -> Out";
constexpr std::string_view uniform_attributes = "dtype=float32 seed=0 -diag_step -diag_val";

constexpr OpRule rules[] = {
    {"fill_constant", "full", "", "", "", fill_constant},
    {"fill_constant_batch_size_like", "full_with_tensor", "", "", "", fill_batch_size_like},
    {"fill_any_like", "full_like", "X real(value=0.0) -> Out", "dtype"},
    {"fill_zeros_like", "full_like", "X real(value=0.0) -> Out", "dtype"},
    {"fill_zeros_like2", "full_like", "X real(value=0.0) -> Out", "dtype"},
    {"fill_any", "full_like", "X real(value=0.0) -> Out", "dtype"},
    {"empty", "empty", random_shape, "dtype=float32"},
    {"assign_value", "assign_value", "-> Out", "shape=[] dtype=float32 values=[]", "",
     assign_value},
    {"set_value", "set_value",
     "Input ints(starts=[],StartsTensorList*) ints(ends=[],EndsTensorList*) "
     "ints(steps=[],StepsTensorList*) -> Out",
     "axes=[] decrease_axes=[] none_axes=[] shape=[] values=[] -dtype",
     "ValueTensor? Out' ints(starts=[],StartsTensorList*) ints(ends=[],EndsTensorList*) "
     "ints(steps=[],StepsTensorList*) -> Input' ValueTensor'",
     set_value},
    {"range", "arange", "Start End Step -> Out", "dtype"},
    {"linspace", "linspace", "Start Stop Num -> Out", "dtype"},
    {"logspace", "logspace", "Start Stop Num Base -> Out", "dtype"},
    {"eye", "eye", "int(num_rows) int(num_columns) -> Out", "dtype=float32", "", eye},
    {"sequence_mask", "sequence_mask", "X int(maxlen=-1,MaxLenTensor) -> Y", "out_dtype=int64"},
    {"tril_indices", "tril_indices", "-> out", "rows=0 cols=0 offset=0 dtype=int64"},
    {"triu_indices", "triu_indices", "-> out", "row=0 col=0 offset=0 dtype=int64"},

    {"shape", "shape", "Input -> Out"},
    {"shape64", "shape64", "input -> out"},
    {"size", "numel", "Input -> Out^"},
    {"is_empty", "is_empty", "X -> Out^"},

    {"uniform_random", "uniform", uniform_slots, uniform_attributes, "", uniform},
    {"uniform_random_batch_size_like", "uniform", uniform_slots, uniform_attributes, "", uniform},
    {"gaussian_random", "gaussian", random_shape, "mean=0.0 std=1.0 seed=0 dtype=float32"},
    {"randint", "randint", random_shape, "low high dtype=int64 -seed"},
    {"randperm", "randperm", "-> Out", "n dtype=int64 -seed"},
    {"bernoulli", "bernoulli", "X -> Out"},
    {"multinomial", "multinomial", "X int(num_samples=1) -> Out", "replacement=false"},
};

}  // namespace

std::span<const OpRule> creation_rules() { return rules; }

}  // namespace graphc::legacy
