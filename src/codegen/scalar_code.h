#pragma once

#include <string>
#include <vector>

#include "graph/node.h"

// The CUDA C++ for one element of each elementwise primitive.
namespace graphc {

/// The type in memory. 16-bit floats are their bits.
const char* storage_type(DType dtype);
/// The type in registers, where narrow integers are `int`.
const char* register_type(DType dtype);

/// `code` read from memory, as a value of the register type.
std::string loaded_code(DType dtype, const std::string& code);
/// A literal with exactly these bits of a `constant`.
std::string constant_code(DType dtype, int64_t bits);
std::string cast_code(DType from, DType to, const std::string& operand);
/// `dtype` is that of the last operand. Operands must be names, or otherwise safe to repeat.
std::string arithmetic_code(Prim prim, DType dtype, const std::vector<std::string>& operands);

}  // namespace graphc
