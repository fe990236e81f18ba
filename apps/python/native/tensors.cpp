#include "tensors.h"

#include <vector>

#include "support/error.h"

namespace graphc::python {
namespace {

namespace nb = nanobind;

constexpr uint8_t bool_code = 6;  // Older DLPack headers have no name for it.

template <typename Framework>
nb::object to_python(const DLTensor& tensor, nb::dlpack::dtype dtype, nb::handle owner) {
  const std::vector<size_t> shape(tensor.shape, tensor.shape + tensor.ndim);
  return nb::ndarray<Framework>(static_cast<char*>(tensor.data) + tensor.byte_offset, shape.size(),
                                shape.data(), owner, nullptr, dtype, tensor.device.device_type,
                                tensor.device.device_id)
      .cast(nb::rv_policy::reference);
}

}  // namespace

void check(graphc_status status) {
  if (status != GRAPHC_OK) throw Error(static_cast<ExitCode>(status), graphc_last_error());
}

DLTensor borrow(const Array& array) {
  const nb::dlpack::dtype dtype = array.dtype();
  const bool is_bfloat16 = dtype.code == kDLUInt && dtype.bits == 16;
  return {.data = const_cast<void*>(array.data()),
          .device = {static_cast<DLDeviceType>(array.device_type()), array.device_id()},
          .ndim = static_cast<int>(array.ndim()),
          .dtype = {is_bfloat16 ? uint8_t{kDLBfloat} : dtype.code, dtype.bits, dtype.lanes},
          .shape = const_cast<int64_t*>(array.shape_ptr()),
          .strides = const_cast<int64_t*>(array.stride_ptr())};
}

nb::object wrap(const DLTensor& tensor, nb::handle owner, Form form) {
  nb::dlpack::dtype dtype{tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes};
  if (form != Form::numpy) return to_python<nb::array_api>(tensor, dtype, owner);
  if (dtype.code == kDLBfloat) dtype.code = kDLUInt;
  return to_python<nb::numpy>(tensor, dtype, owner);
}

size_t byte_count(const DLTensor& tensor) {
  size_t bytes = tensor.dtype.bits / 8;
  for (int axis = 0; axis < tensor.ndim; ++axis) bytes *= static_cast<size_t>(tensor.shape[axis]);
  return bytes;
}

std::string dtype_name(DLDataType dtype) {
  if (dtype.bits == 0) return "unknown";
  const std::string bits = std::to_string(dtype.bits);
  switch (dtype.code) {
    case kDLInt: return "int" + bits;
    case kDLUInt: return "uint" + bits;
    case kDLFloat: return "float" + bits;
    case kDLBfloat: return "bfloat" + bits;
    case kDLComplex: return "complex" + bits;
    case bool_code: return "bool";
    default: return "unknown";
  }
}

}  // namespace graphc::python
