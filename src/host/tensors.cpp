#include "host/tensors.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "tensor/limits.h"

namespace graphc::host {
namespace {

template <typename T>
constexpr DType dtype_of = std::is_same_v<T, float>    ? DType::f32
                           : std::is_same_v<T, double> ? DType::f64
                                                       : DType::i64;

}  // namespace

const Tensor& input_of(const HostCall& call, size_t index) {
  if (index >= call.inputs.size()) throw InputError("input {} is missing", index);
  return call.inputs[index];
}

const ExpectedResult& result_of(const HostCall& call, size_t index) {
  if (index >= call.results.size()) throw InputError("result {} is missing", index);
  return call.results[index];
}

void require_dims(const Dims& actual, const Dims& wanted, std::string_view what) {
  const auto fits = [](int64_t dim, int64_t want) {
    return dim >= 0 && (want == any || dim == want);
  };
  if (std::equal(actual.begin(), actual.end(), wanted.begin(), wanted.end(), fits)) return;
  throw InputError("{} has the shape {}, not {}", what, format_dims(actual), format_dims(wanted));
}

const Tensor& input_of(const HostCall& call, size_t index, const Dims& dims) {
  const Tensor& input = input_of(call, index);
  require_dims(input.dims, dims, fmt::format("input {}", index));
  return input;
}

int64_t positive_attribute(const Attributes& attributes, std::string_view name, int64_t fallback) {
  const int64_t value = attributes.integer(name, fallback);
  if (value <= 0 || value > INT32_MAX) throw InputError("'{}' cannot be {}", name, value);
  return value;
}

int64_t checked_index(int64_t index, int64_t extent) {
  if (index < -extent || index >= extent) {
    throw InputError("the index {} is outside an axis of {}", index, extent);
  }
  return index < 0 ? index + extent : index;
}

int64_t product(const Dims& dims, size_t first) {
  check_shape_limits(dims);
  int64_t result = 1;
  for (size_t axis = first; axis < dims.size(); ++axis) result *= dims[axis];
  return result;
}

Dims broadcast_dims(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return broadcast_dims(b, a);
  Dims dims = a;
  for (size_t axis = 0; axis < b.size(); ++axis) {
    int64_t& dim = dims[a.size() - b.size() + axis];
    if (dim == 1) dim = b[axis];
    if (b[axis] != 1 && b[axis] != dim) {
      throw InputError("the shapes {} and {} do not broadcast", format_dims(a), format_dims(b));
    }
  }
  return dims;
}

std::vector<int64_t> broadcast_sources(const Dims& source, const Dims& target) {
  Dims aligned = source;
  while (aligned.size() > target.size() && aligned.front() == 1) aligned.erase(aligned.begin());
  if (broadcast_dims(aligned, target) != target) {
    throw InputError("cannot broadcast {} to {}", format_dims(source), format_dims(target));
  }
  aligned.insert(aligned.begin(), target.size() - aligned.size(), 1);
  std::vector<int64_t> sources(product(target));
  for (int64_t element = 0; element < std::ssize(sources); ++element) {
    int64_t rest = element, stride = 1;
    for (size_t axis = target.size(); axis-- > 0;) {
      if (aligned[axis] != 1) sources[element] += rest % target[axis] * stride;
      rest /= target[axis];
      stride *= aligned[axis];
    }
  }
  return sources;
}

AroundAxis::AroundAxis(const Dims& dims, int64_t signed_axis) {
  const int64_t rank = std::max<int64_t>(std::ssize(dims), 1);
  if (signed_axis < -rank || signed_axis >= rank) {
    throw InputError("the shape {} has no axis {}", format_dims(dims), signed_axis);
  }
  axis = checked_index(signed_axis, rank);
  for (size_t i = 0; i < dims.size(); ++i)
    (i < axis ? outer : i == axis ? extent : inner) *= dims[i];
}

void copy_elements(Tensor& to, int64_t to_index, const Tensor& from, int64_t from_index,
                   int64_t count) {
  const int64_t size = dtype_size(from.dtype);
  std::copy_n(from.bytes.data() + from_index * size, count * size,
              to.bytes.data() + to_index * size);
}

Tensor take_positions(const Tensor& x, int64_t axis, const std::vector<int64_t>& positions) {
  const AroundAxis from(x.dims, axis);
  Dims dims = x.dims.empty() ? Dims{1} : x.dims;
  dims[from.axis] = std::ssize(positions);
  Tensor result = Tensor::zeros(x.dtype, dims);
  const AroundAxis to(dims, axis);
  for (int64_t outer = 0; outer < to.outer; ++outer) {
    for (int64_t i = 0; i < to.extent; ++i) {
      copy_elements(result, to.offset(outer, i, 0), x, from.offset(outer, positions[i], 0),
                    to.inner);
    }
  }
  return result;
}

bool is_less(const Tensor& a, int64_t a_index, const Tensor& b, int64_t b_index) {
  if (!is_float(a.dtype) && !is_float(b.dtype))
    return a.integer_at(a_index) < b.integer_at(b_index);
  const double left = a.real_at(a_index), right = b.real_at(b_index);
  return left < right || (std::isnan(right) && !std::isnan(left));
}

template <typename T>
std::vector<T> values_of(const Tensor& tensor) {
  const int64_t count = tensor.element_count();
  if (tensor.dtype == dtype_of<T>)
    return std::vector<T>(tensor.data<T>(), tensor.data<T>() + count);
  std::vector<T> values(count);
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (std::is_integral_v<T>) {
      values[i] = tensor.integer_at(i);
    } else {
      values[i] = static_cast<T>(tensor.real_at(i));
    }
  }
  return values;
}

template <typename T>
Tensor tensor_of(DType dtype, Dims dims, const std::vector<T>& values) {
  Tensor tensor = Tensor::zeros(dtype, std::move(dims));
  ensure(tensor.element_count() == std::ssize(values), "host code fills its whole result");
  if (dtype == dtype_of<T>) {
    std::copy(values.begin(), values.end(), tensor.data<T>());
    return tensor;
  }
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if constexpr (std::is_integral_v<T>) {
      tensor.set_integer(i, values[i]);
    } else {
      tensor.set_real(i, values[i]);
    }
  }
  return tensor;
}

template std::vector<float> values_of(const Tensor&);
template std::vector<double> values_of(const Tensor&);
template std::vector<int64_t> values_of(const Tensor&);
template Tensor tensor_of(DType, Dims, const std::vector<float>&);
template Tensor tensor_of(DType, Dims, const std::vector<double>&);
template Tensor tensor_of(DType, Dims, const std::vector<int64_t>&);

}  // namespace graphc::host
