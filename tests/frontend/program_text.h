#pragma once

#include <string>

#include "program/program.h"

namespace graphc::testing {

/// Reads a program from bytes, under the name "model".
Program parse_program(const std::string& bytes);

/// Each output as a nested expression, one a line, such as "relu(add(x, w))". Constants are shown
/// by value, a later result of an op as "#1", and a block as "{yields}", with arguments "$0", "$1".
std::string expressions(const Program& program);

/// The first op of that name, in any block.
const Op& find_op(const Program& program, const std::string& name);

/// Every type, op, attribute and name, to compare two programs by.
std::string full_text(const Program& program);

}  // namespace graphc::testing
