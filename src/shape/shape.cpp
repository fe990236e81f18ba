#include "shape/shape.h"

#include <algorithm>

#include "support/error.h"

namespace graphc {

Dim element_count(const Shape& shape) {
  Dim count = 1;
  for (const Dim& dim : shape) count = count * dim;
  return count;
}

std::vector<Dim> contiguous_strides(const Shape& shape) {
  std::vector<Dim> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

bool is_static(const Shape& shape) {
  return std::all_of(shape.begin(), shape.end(), [](const Dim& dim) { return dim.is_constant(); });
}

Shape to_shape(const std::vector<int64_t>& dims) { return {dims.begin(), dims.end()}; }

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (const Dim& dim : shape) text += (text.size() > 1 ? ", " : "") + to_string(dim);
  return text + "]";
}

int64_t Bindings::evaluate(const Dim& dim) const {
  if (dim.is_constant()) return dim.constant();
  return graphc::evaluate(dim, [&](Symbol symbol) {
    const auto found = values_.find(symbol);
    if (found == values_.end()) throw InputError("the size {} is not known", symbol.name());
    return found->second;
  });
}

std::vector<int64_t> Bindings::evaluate(const Shape& shape) const {
  std::vector<int64_t> dims;
  dims.reserve(shape.size());
  for (const Dim& dim : shape) dims.push_back(evaluate(dim));
  return dims;
}

}  // namespace graphc
