#include "capi/tensors.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "support/error.h"
#include "tensor/limits.h"

namespace graphc::capi {
namespace {

constexpr uint8_t bool_code = 6;  // Older copies of DLPack's header lack its name.
constexpr size_t opaque_header_bytes = 16;

size_t element_bytes(DLDataType dtype) { return (size_t{dtype.bits} * dtype.lanes + 7) / 8; }

/// Returns the number of elements.
int64_t check_dims(std::span<const int64_t> dims) {
  int64_t positive = 1;
  bool is_empty = false;
  for (const int64_t dim : dims) {
    if (dim < 0) throw InputError("its shape is {}", format_dims({dims.begin(), dims.end()}));
    is_empty = is_empty || dim == 0;
    if (__builtin_mul_overflow(positive, std::max<int64_t>(dim, 1), &positive) ||
        positive > max_elements) {
      check_shape_limits({dims.begin(), dims.end()});
    }
  }
  return is_empty ? 0 : positive;
}

bool is_on_device(DLDevice device, int gpu) {
  // The caller's header may know more kinds than ours, so this may be no value of the enumeration.
  int kind = 0;
  std::memcpy(&kind, &device.device_type, sizeof(kind));
  if (kind == kDLCPU || kind == kDLCUDAHost) return false;
  if (kind != kDLCUDA && kind != kDLCUDAManaged) {
    throw InputError("it is on a device of DLPack's type {}, not on the host or a CUDA GPU", kind);
  }
  if (gpu < 0) throw InputError("it is on a GPU, but the model is on the emulator");
  if (kind == kDLCUDA && device.device_id != gpu) {
    throw InputError("it is on GPU {}, but the model is on GPU {}", device.device_id, gpu);
  }
  return true;
}

bool is_dense(const DLTensor& tensor) {
  if (tensor.strides == nullptr || std::count(tensor.shape, tensor.shape + tensor.ndim, 0) > 0) {
    return true;
  }
  int64_t stride = 1;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != stride) return false;
    stride *= tensor.shape[axis];
  }
  return true;
}

[[noreturn]] void throw_not_dense(const DLTensor& tensor) {
  throw InputError("its strides are {}, but it must be dense and row-major",
                   format_dims({tensor.strides, tensor.strides + tensor.ndim}));
}

TensorRef to_ref(const DLTensor* tensor, int gpu) {
  if (tensor == nullptr) throw InputError("it is a null pointer");
  if (tensor->ndim < 0 || tensor->ndim > static_cast<int>(max_rank)) {
    throw InputError("its rank is {}; the limit is {}", tensor->ndim, max_rank);
  }
  if (tensor->ndim > 0 && tensor->shape == nullptr) throw InputError("its shape is a null pointer");
  TensorRef ref{.dtype = from_dlpack(tensor->dtype),
                .dims = {tensor->shape, static_cast<size_t>(tensor->ndim)},
                .is_on_device = is_on_device(tensor->device, gpu)};
  if (check_dims(ref.dims) == 0) return ref;
  if (tensor->data == nullptr) throw InputError("its data is a null pointer");
  ref.data = static_cast<char*>(tensor->data) + tensor->byte_offset;
  return ref;
}

Tensor gathered(const DLTensor& source, const TensorRef& ref) {
  Tensor dense = make_tensor(source.dtype, ref.dims);
  const auto size = static_cast<int64_t>(element_bytes(source.dtype));
  auto* next = const_cast<uint8_t*>(data_of(dense).data());
  for (int64_t index = 0, count = dense.element_count(); index < count; ++index, next += size) {
    int64_t offset = source.strides == nullptr ? index : 0;
    for (int64_t rest = index, axis = source.ndim - 1; axis >= 0 && source.strides; --axis) {
      offset += rest % source.shape[axis] * source.strides[axis];
      rest /= source.shape[axis];
    }
    std::memcpy(next, static_cast<const char*>(ref.data) + offset * size, size);
  }
  return dense;
}

}  // namespace

DLDataType to_dlpack(DType dtype) {
  if (dtype == DType::opaque) return {};
  const auto bits = static_cast<uint8_t>(8 * dtype_size(dtype));
  if (dtype == DType::boolean) return {bool_code, bits, 1};
  if (dtype == DType::u8) return {kDLUInt, bits, 1};
  if (dtype == DType::bf16) return {kDLBfloat, bits, 1};
  return is_float(dtype) ? DLDataType{kDLFloat, bits, 1} : DLDataType{kDLInt, bits, 1};
}

DType from_dlpack(DLDataType dtype) {
  for (const DType known : {DType::f32, DType::i64, DType::f16, DType::bf16, DType::i32,
                            DType::boolean, DType::f64, DType::u8, DType::i8, DType::i16}) {
    const DLDataType spelled = to_dlpack(known);
    if (spelled.code == dtype.code && spelled.bits == dtype.bits && dtype.lanes == 1) return known;
  }
  return DType::opaque;
}

DLTensor describe(DLDataType dtype, const std::vector<int64_t>& dims, const void* data,
                  DLDevice device) {
  return {.data = const_cast<void*>(data),
          .device = device,
          .ndim = static_cast<int>(dims.size()),
          .dtype = dtype,
          .shape = const_cast<int64_t*>(dims.data())};
}

Tensor make_tensor(DLDataType dtype, std::span<const int64_t> dims) {
  Tensor tensor{from_dlpack(dtype), {dims.begin(), dims.end()}};
  const bool is_opaque = tensor.dtype == DType::opaque;
  tensor.bytes.resize(check_dims(dims) * element_bytes(dtype) +
                      (is_opaque ? opaque_header_bytes : 0));
  if (is_opaque) std::memcpy(tensor.bytes.data(), &dtype, sizeof(dtype));
  return tensor;
}

DLDataType dtype_of(const Tensor& tensor) {
  DLDataType dtype = to_dlpack(tensor.dtype);
  if (tensor.dtype == DType::opaque && tensor.bytes.size() >= opaque_header_bytes) {
    std::memcpy(&dtype, tensor.bytes.data(), sizeof(dtype));
  }
  return dtype;
}

std::span<const uint8_t> data_of(const Tensor& tensor) {
  const size_t header = tensor.dtype == DType::opaque ? opaque_header_bytes : 0;
  return std::span(tensor.bytes).subspan(std::min(header, tensor.bytes.size()));
}

TensorRef to_input(const DLTensor* tensor, int gpu, DeviceState& device) {
  TensorRef ref = to_ref(tensor, gpu);
  if (ref.is_on_device) {
    if (!is_dense(*tensor)) throw_not_dense(*tensor);
    if (ref.dtype == DType::opaque) throw InputError("graphc cannot compute with its dtype");
  } else if (!is_dense(*tensor) || ref.dtype == DType::opaque) {
    device.finish_host_writes();
    ref.tensor = std::make_shared<Tensor>(gathered(*tensor, ref));
    ref.data = nullptr;
  }
  return ref;
}

TensorRef to_destination(const DLTensor* tensor, int gpu) {
  TensorRef ref = to_ref(tensor, gpu);
  if (!is_dense(*tensor)) throw_not_dense(*tensor);
  return ref;
}

}  // namespace graphc::capi
