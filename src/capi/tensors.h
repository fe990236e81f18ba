#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "capi/runtime.h"
#include "runtime/context.h"

// Between DLPack's tensors and graphc's. What a caller gives is checked, with InputError.
namespace graphc::capi {

/// All zero for an opaque type.
DLDataType to_dlpack(DType dtype);
DType from_dlpack(DLDataType dtype);

/// Dense and row-major. It points into `dims`.
DLTensor describe(DLDataType dtype, const std::vector<int64_t>& dims, const void* data,
                  DLDevice device = {kDLCPU, 0});

// A tensor of a type that graphc cannot compute with, such as complex64, only passes between the
// caller's own ops. Its bytes then start with its real type.
Tensor make_tensor(DLDataType dtype, std::span<const int64_t> dims);
DLDataType dtype_of(const Tensor& tensor);
std::span<const uint8_t> data_of(const Tensor& tensor);

/// `gpu` is the model's, or -1 if it takes only host tensors. A host tensor with strides is copied,
/// once `device` has finished writing to the host.
TensorRef to_input(const DLTensor* tensor, int gpu, DeviceState& device);
TensorRef to_destination(const DLTensor* tensor, int gpu);

}  // namespace graphc::capi
