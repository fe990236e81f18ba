#include "frontend/legacy/op_writer.h"

#include <algorithm>

#include "support/error.h"
#include "tensor/limits.h"

namespace graphc::legacy {
namespace {

void check_axis(int64_t axis, int64_t rank) {
  if (axis < 0 || axis >= rank) throw InputError("axis {} does not fit the rank {}", axis, rank);
}

}  // namespace

ValueType hint(DType dtype, Ints dims) {
  return {ValueType::Kind::tensor, dtype, std::move(dims), {}, false};
}

void OpWriter::append(Op op) {
  op.source = source_;
  ops_.push_back(std::move(op));
}

ValueId OpWriter::emit(std::string_view name, std::vector<ValueId> operands,
                       AttributeList attributes, ValueType result) {
  result.exact = false;
  Op op{std::string(name), std::move(operands), {new_value(std::move(result))}};
  for (const auto& [key, value] : attributes) op.attributes.set(key, value);
  append(std::move(op));
  return ops_.back().results[0];
}

ValueId OpWriter::emit(std::string_view name, std::vector<ValueId> operands,
                       AttributeList attributes) {
  ValueType result = type(operands[0]);
  return emit(name, std::move(operands), attributes, std::move(result));
}

ValueId OpWriter::full(Ints shape, Attribute value, DType dtype) {
  check_shape_limits(shape);
  return emit(
      "full", {},
      {{"shape", shape}, {"value", std::move(value)}, {"dtype", std::string(dtype_name(dtype))}},
      hint(dtype, shape));
}

ValueId OpWriter::int_array(Ints values) {
  const int64_t count = std::ssize(values);
  return emit("full_int_array", {}, {{"value", std::move(values)}, {"dtype", "int64"}},
              hint(DType::i64, {count}));
}

ValueId OpWriter::int_array_of(std::vector<ValueId> elements) {
  const DType first = dtype(elements[0]);
  const bool mixed = std::any_of(elements.begin(), elements.end(),
                                 [&](ValueId element) { return dtype(element) != first; });
  for (ValueId& element : elements) {
    if (rank(element) != 0) element = reshape(element, {});
    if (mixed) element = cast(element, DType::i64);
  }
  return emit("stack", {combine(elements)}, {{"axis", 0}},
              hint(dtype(elements[0]), {std::ssize(elements)}));
}

ValueId OpWriter::combine(const std::vector<ValueId>& values) {
  ValueType tuple{ValueType::Kind::tuple};
  for (const ValueId value : values) tuple.elements.push_back(type(value));
  return emit("builtin.combine", values, {}, std::move(tuple));
}

ValueId OpWriter::cast(ValueId x, DType to) {
  return emit("cast", {x}, {{"dtype", std::string(dtype_name(to))}}, hint(to, dims(x)));
}

ValueId OpWriter::scale(ValueId x, double factor, double bias) {
  return emit("scale", {x, full({1}, factor, DType::f32)},
              {{"bias", bias}, {"bias_after_scale", true}});
}

ValueId OpWriter::clip(ValueId x, double low, double high) {
  return emit("clip", {x, full({1}, low, DType::f32), full({1}, high, DType::f32)});
}

ValueId OpWriter::reshape(ValueId x, const Ints& shape) {
  Ints result = shape;
  std::replace(result.begin(), result.end(), int64_t{0}, int64_t{-1});
  return emit("reshape", {x, int_array(shape)}, {}, hint(dtype(x), std::move(result)));
}

ValueId OpWriter::flatten(ValueId x, int64_t first, int64_t last) {
  Ints result = dims(x);
  if (last < 0) last += rank(x);
  check_axis(first, rank(x));
  check_axis(last - first, rank(x) - first);
  if (first == last) return x;
  result.erase(result.begin() + first, result.begin() + last);
  result[first] = -1;
  return emit("flatten", {x}, {{"start_axis", first}, {"stop_axis", last}},
              hint(dtype(x), std::move(result)));
}

ValueId OpWriter::squeeze(ValueId x, const Ints& axes) {
  const Ints source = dims(x);
  Ints result;
  for (int64_t axis = 0; axis < rank(x); ++axis) {
    const auto is_named = [&](int64_t named) { return named == axis || named == axis - rank(x); };
    if (std::none_of(axes.begin(), axes.end(), is_named)) result.push_back(source[axis]);
  }
  return emit("squeeze", {x, int_array(axes)}, {}, hint(dtype(x), std::move(result)));
}

ValueId OpWriter::unsqueeze(ValueId x, const Ints& axes) {
  Ints result = dims(x);
  for (const int64_t axis : axes) {
    check_axis(axis, std::ssize(result) + 1);
    result.insert(result.begin() + axis, 1);
  }
  return emit("unsqueeze", {x, int_array(axes)}, {}, hint(dtype(x), std::move(result)));
}

ValueId OpWriter::align(ValueId x, int64_t axis, int64_t to_rank) {
  check_axis(axis, to_rank - rank(x) + 1);
  Ints axes;
  for (int64_t position = 0; position < to_rank; ++position) {
    if (position < axis || position >= axis + rank(x)) axes.push_back(position);
  }
  return axes.empty() ? x : unsqueeze(x, axes);
}

ValueId OpWriter::reshape_like(ValueId gradient, ValueId x) {
  return emit("reshape_grad", {x, gradient});
}

}  // namespace graphc::legacy
