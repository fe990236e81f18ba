#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tensor/dtype.h"

namespace graphc {

/// An element type as ProgramDesc and weight files number it.
struct ElementType {
  int code;
  std::string_view name;
  int size;

  DType dtype() const { return dtype_from_name(name).value_or(DType::opaque); }
};

std::optional<ElementType> element_type_of_code(int64_t code);
int element_type_code(DType dtype);

}  // namespace graphc
