#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <string>

#include "capi/runtime.h"

// Between Python's arrays and the C API's DLTensors. NumPy has no bfloat16, so, as in Paddle, its
// uint16 stands for one.
namespace graphc::python {

using Array = nanobind::ndarray<nanobind::ro>;

/// How a result goes to Python: as a NumPy array, or as an object with `__dlpack__`.
enum class Form : uint8_t { numpy, on_host, on_gpu };

/// Throws what a failed call of the C API reports.
void check(graphc_status status);

/// Valid while `array` lives.
DLTensor borrow(const Array& array);

/// A Python object for a dense tensor, which keeps `owner` alive.
nanobind::object wrap(const DLTensor& tensor, nanobind::handle owner, Form form);

size_t byte_count(const DLTensor& tensor);

/// Paddle's spelling, such as "float32".
std::string dtype_name(DLDataType dtype);

}  // namespace graphc::python
