#include "ops/lowering/declared_types.h"

#include <algorithm>

#include "support/error.h"

namespace graphc {

std::vector<const ValueType*> tensor_types(const ValueType& type) {
  if (type.kind != ValueType::Kind::tuple) return {&type};
  std::vector<const ValueType*> types;
  types.reserve(type.elements.size());
  for (const ValueType& element : type.elements) types.push_back(&element);
  return types;
}

ResultType as_result_type(const ValueType& type) {
  if (type.kind != ValueType::Kind::tensor) return {};
  ResultType result{type.dtype, {}};
  for (const int64_t dim : type.dims) {
    result.dims.push_back(dim < 0 ? std::nullopt : std::optional<Dim>(dim));
  }
  return result;
}

bool may_have_shape(const ValueType& type, const Shape& shape) {
  return std::equal(type.dims.begin(), type.dims.end(), shape.begin(), shape.end(),
                    [](int64_t declared, const Dim& dim) {
                      return declared < 0 || !dim.is_constant() || dim.constant() == declared;
                    });
}

bool has_wrong_shape(const ValueType& type, const std::vector<Value>& tensors) {
  const std::vector<const ValueType*> types = tensor_types(type);
  for (size_t i = 0; i < types.size() && types.size() == tensors.size(); ++i) {
    if (!may_have_shape(*types[i], tensors[i].node().shape)) return true;
  }
  return false;
}

void note_wrong_dtypes(const ValueType& type, const std::vector<Value>& tensors,
                       std::map<DType, DType>& wrong) {
  const std::vector<const ValueType*> types = tensor_types(type);
  for (size_t i = 0; i < types.size() && types.size() == tensors.size(); ++i) {
    if (types[i]->dtype != tensors[i].dtype()) wrong[types[i]->dtype] = tensors[i].dtype();
  }
}

void check_declared_shape(const ValueType& type, Value value) {
  const Shape& shape = value.node().shape;
  if (!type.exact || may_have_shape(type, shape)) return;
  // Paddle's versions differ on whether a lone number has rank 0 or 1.
  if (shape.size() + type.dims.size() == 1 && element_count(shape) == 1 &&
      (type.dims.empty() || type.dims[0] == 1 || type.dims[0] < 0)) {
    return;
  }
  throw InputError("shapes that disagree: the file declares {}, but the operands give {}",
                   format_dims(type.dims), to_string(shape));
}

ResultType visible_type(Value value) {
  ResultType type = ResultType::of(value.dtype(), value.shape());
  for (std::optional<Dim>& dim : type.dims) {
    if (!value.builder().is_visible(*dim)) dim.reset();
  }
  return type;
}

}  // namespace graphc
