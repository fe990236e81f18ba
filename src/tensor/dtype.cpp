#include "tensor/dtype.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/narrow_float.h"

namespace graphc {
namespace {

struct DTypeFacts {
  std::string_view name;
  int size;
};

constexpr std::array<DTypeFacts, 11> dtype_facts = {{{"bool", 1},
                                                     {"int8", 1},
                                                     {"uint8", 1},
                                                     {"int16", 2},
                                                     {"int32", 4},
                                                     {"int64", 8},
                                                     {"float16", 2},
                                                     {"bfloat16", 2},
                                                     {"float32", 4},
                                                     {"float64", 8},
                                                     {"opaque", 0}}};

}  // namespace

std::string_view dtype_name(DType dtype) { return dtype_facts[static_cast<size_t>(dtype)].name; }

std::optional<DType> dtype_from_name(std::string_view name) {
  for (size_t i = 0; i < dtype_facts.size(); ++i) {
    if (dtype_facts[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

int dtype_size(DType dtype) { return dtype_facts[static_cast<size_t>(dtype)].size; }

double round_to(DType dtype, double value) {
  switch (dtype) {
    case DType::f16: return half_to_float(float_to_half(static_cast<float>(value)));
    case DType::bf16: return bfloat16_to_float(float_to_bfloat16(static_cast<float>(value)));
    case DType::f32: return static_cast<float>(value);
    default: return value;
  }
}

int64_t wrap_to(DType dtype, int64_t value) {
  switch (dtype) {
    case DType::boolean: return value != 0 ? 1 : 0;
    case DType::i8: return static_cast<int8_t>(value);
    case DType::u8: return static_cast<uint8_t>(value);
    case DType::i16: return static_cast<int16_t>(value);
    case DType::i32: return static_cast<int32_t>(value);
    default: return value;
  }
}

int64_t truncate_to(DType dtype, double value) {
  if (dtype == DType::boolean) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  if (dtype != DType::i64) {
    return wrap_to(dtype, static_cast<int64_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX)));
  }
  if (value >= 0x1p63) return INT64_MAX;
  return value <= -0x1p63 ? INT64_MIN : static_cast<int64_t>(value);
}

}  // namespace graphc
