#include "frontend/element_types.h"

#include "support/error.h"

namespace graphc {
namespace {

constexpr ElementType element_types[] = {
    {0, "bool", 1},         {1, "int16", 2},          {2, "int32", 4},       {3, "int64", 8},
    {4, "float16", 2},      {5, "float32", 4},        {6, "float64", 8},     {19, "uint64", 8},
    {20, "uint8", 1},       {21, "int8", 1},          {22, "bfloat16", 2},   {23, "complex64", 8},
    {24, "complex128", 16}, {32, "float8_e4m3fn", 1}, {33, "float8_e5m2", 1}};

}  // namespace

std::optional<ElementType> element_type_of_code(int64_t code) {
  for (const ElementType& type : element_types) {
    if (type.code == code) return type;
  }
  return std::nullopt;
}

int element_type_code(DType dtype) {
  for (const ElementType& type : element_types) {
    if (type.name == dtype_name(dtype)) return type.code;
  }
  throw InputError("a tensor of a type that graphc cannot compute with cannot be saved");
}

}  // namespace graphc
