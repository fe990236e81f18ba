#include "tensor/tensor.h"

#include <utility>

#include "support/error.h"
#include "support/narrow_float.h"

namespace graphc {

Tensor Tensor::zeros(DType dtype, std::vector<int64_t> dims) {
  Tensor tensor{dtype, std::move(dims), {}};
  tensor.bytes.resize(static_cast<size_t>(tensor.element_count()) * dtype_size(dtype));
  return tensor;
}

int64_t Tensor::element_count() const {
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (dim < 0 || __builtin_mul_overflow(count, dim, &count)) {
      throw InputError("a tensor cannot have the shape {}", format_dims(dims));
    }
  }
  return count;
}

double Tensor::real_at(int64_t index) const {
  switch (dtype) {
    case DType::f16: return half_to_float(data<uint16_t>()[index]);
    case DType::bf16: return bfloat16_to_float(data<uint16_t>()[index]);
    case DType::f32: return data<float>()[index];
    case DType::f64: return data<double>()[index];
    default: return static_cast<double>(integer_at(index));
  }
}

int64_t Tensor::integer_at(int64_t index) const {
  switch (dtype) {
    case DType::boolean: return bytes[index] != 0 ? 1 : 0;
    case DType::i8: return data<int8_t>()[index];
    case DType::u8: return bytes[index];
    case DType::i16: return data<int16_t>()[index];
    case DType::i32: return data<int32_t>()[index];
    case DType::i64: return data<int64_t>()[index];
    case DType::opaque: throw InternalError("an opaque tensor has no elements to read");
    default: return truncate_to(DType::i64, real_at(index));
  }
}

void Tensor::set_real(int64_t index, double value) {
  switch (dtype) {
    case DType::f16: data<uint16_t>()[index] = float_to_half(static_cast<float>(value)); break;
    case DType::bf16: data<uint16_t>()[index] = float_to_bfloat16(static_cast<float>(value)); break;
    case DType::f32: data<float>()[index] = static_cast<float>(value); break;
    case DType::f64: data<double>()[index] = value; break;
    default: set_integer(index, truncate_to(dtype, value));
  }
}

void Tensor::set_integer(int64_t index, int64_t value) {
  switch (dtype) {
    case DType::boolean:
    case DType::i8:
    case DType::u8: bytes[index] = static_cast<uint8_t>(wrap_to(dtype, value)); break;
    case DType::i16: data<int16_t>()[index] = static_cast<int16_t>(value); break;
    case DType::i32: data<int32_t>()[index] = static_cast<int32_t>(value); break;
    case DType::i64: data<int64_t>()[index] = value; break;
    case DType::f32: data<float>()[index] = static_cast<float>(value); break;
    case DType::opaque: throw InternalError("an opaque tensor has no elements to write");
    default: set_real(index, static_cast<double>(value));
  }
}

std::string format_dims(const std::vector<int64_t>& dims) {
  std::string text = "[";
  for (size_t i = 0; i < dims.size(); ++i) text += fmt::format("{}{}", i > 0 ? ", " : "", dims[i]);
  return text + "]";
}

}  // namespace graphc
