#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensor/dtype.h"

namespace graphc {

/// A dense row-major tensor in host memory, in the bytes that a GPU would hold.
struct Tensor {
  DType dtype = DType::f32;
  std::vector<int64_t> dims;
  std::vector<uint8_t> bytes;

  static Tensor zeros(DType dtype, std::vector<int64_t> dims);

  int64_t element_count() const;

  template <typename T>
  T* data() {
    return reinterpret_cast<T*>(bytes.data());
  }
  template <typename T>
  const T* data() const {
    return reinterpret_cast<const T*>(bytes.data());
  }

  // Element access for any dtype. Conversions follow round_to, wrap_to and truncate_to.
  double real_at(int64_t index) const;
  int64_t integer_at(int64_t index) const;
  void set_real(int64_t index, double value);
  void set_integer(int64_t index, int64_t value);

  bool operator==(const Tensor&) const = default;
};

/// Such as "[1, 3, 224, 224]".
std::string format_dims(const std::vector<int64_t>& dims);

}  // namespace graphc
