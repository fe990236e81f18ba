#include "check/reference/array.h"

#include <algorithm>
#include <utility>

#include "tensor/limits.h"

namespace graphc::reference {
namespace {

std::vector<int64_t> dense_strides(const std::vector<int64_t>& dims) {
  std::vector<int64_t> strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * dims[axis];
  return strides;
}

}  // namespace

int64_t product_of(const std::vector<int64_t>& dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product *= dim;
  return product;
}

std::vector<int64_t> coordinates_of(int64_t position, std::vector<int64_t> dims) {
  for (size_t axis = dims.size(); axis-- > 0;) {
    const int64_t extent = dims[axis];
    dims[axis] = position % extent;
    position /= extent;
  }
  return dims;
}

Array Array::layout_of(std::vector<int64_t> dims) {
  Array array{DType::opaque, std::move(dims)};
  array.strides = dense_strides(array.dims);
  return array;
}

Array Array::allocate(DType dtype, std::vector<int64_t> dims) {
  check_shape_limits(dims);
  Array array = layout_of(std::move(dims));
  array.dtype = dtype;
  array.cells = std::shared_ptr<Cell[]>(new Cell[array.count()]);
  return array;
}

Array Array::filled(DType dtype, std::vector<int64_t> dims, Cell value) {
  Array array = allocate(dtype, {});
  array.cells[0] = value;
  array.strides.assign(dims.size(), 0);
  array.dims = std::move(dims);
  return array;
}

Array Array::from_tensor(const Tensor& tensor, std::vector<int64_t> dims) {
  Array array = allocate(tensor.dtype, std::move(dims));
  Cell* cells = array.cells.get();
  const int64_t count = array.count();
  if (tensor.dtype == DType::f32) {
    for (int64_t i = 0; i < count; ++i) cells[i].real = tensor.data<float>()[i];
  } else if (is_float(tensor.dtype)) {
    for (int64_t i = 0; i < count; ++i) cells[i].real = tensor.real_at(i);
  } else {
    for (int64_t i = 0; i < count; ++i) cells[i].integer = tensor.integer_at(i);
  }
  return array;
}

int64_t Array::offset_at(int64_t position) const {
  int64_t result = offset;
  for (size_t axis = dims.size(); axis-- > 0 && position > 0;) {
    if (dims[axis] == 1) continue;
    if (position < dims[axis]) return result + position * strides[axis];
    result += position % dims[axis] * strides[axis];
    position /= dims[axis];
  }
  return result;
}

bool Array::is_dense() const {
  const std::vector<int64_t> dense = dense_strides(dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

Array Array::dense_copy() const {
  Array copy = allocate(dtype, dims);
  copy_elements(*this, copy);
  return copy;
}

Array Array::transposed(const std::vector<int64_t>& order) const {
  Array result = *this;
  for (size_t axis = 0; axis < order.size(); ++axis) {
    result.dims[axis] = dims[order[axis]];
    result.strides[axis] = strides[order[axis]];
  }
  return result;
}

Array Array::with_axes_last(const std::vector<int64_t>& axes) const {
  std::vector<int64_t> order;
  for (int64_t axis = 0; axis < static_cast<int64_t>(dims.size()); ++axis) {
    if (std::find(axes.begin(), axes.end(), axis) == axes.end()) order.push_back(axis);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  return transposed(order);
}

Tensor Array::to_tensor() const {
  Tensor tensor = Tensor::zeros(dtype, dims);
  Cursor cursor(*this);
  const int64_t total = count();
  if (dtype == DType::f32) {
    for (int64_t i = 0; i < total; ++i) {
      tensor.data<float>()[i] = static_cast<float>(cursor.next().real);
    }
  } else if (is_float(dtype)) {
    for (int64_t i = 0; i < total; ++i) tensor.set_real(i, cursor.next().real);
  } else {
    for (int64_t i = 0; i < total; ++i) tensor.set_integer(i, cursor.next().integer);
  }
  return tensor;
}

Cursor::Cursor(const Array& array) : cells_(array.cells.get()), position_(array.offset) {
  for (size_t axis = array.dims.size(); axis-- > 0;) {
    const Axis outer{array.dims[axis], array.strides[axis]};
    if (outer.extent == 1) continue;
    if (!outer_.empty() && outer.stride == outer_.back().stride * outer_.back().extent) {
      outer_.back().extent *= outer.extent;
    } else {
      outer_.push_back(outer);
    }
  }
  if (outer_.empty()) return;
  inner_ = outer_.front();
  outer_.erase(outer_.begin());
}

void Cursor::carry() {
  position_ -= inner_.extent * inner_.stride;
  inner_.index = 0;
  for (Axis& axis : outer_) {
    position_ += axis.stride;
    if (++axis.index < axis.extent) return;
    position_ -= axis.extent * axis.stride;
    axis.index = 0;
  }
}

void copy_elements(const Array& from, const Array& to) {
  Cursor source(from);
  Cursor destination(to);
  for (int64_t left = from.count(); left > 0; --left) destination.next() = source.next();
}

}  // namespace graphc::reference
