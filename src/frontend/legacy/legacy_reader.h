#pragma once

#include <string_view>

#include "program/program.h"

namespace graphc {

/// Reads a ProgramDesc of Paddle 1.x to 3.x, as PIR ops in SSA form. Messages do not name the file.
Program read_program_desc(std::string_view bytes);

}  // namespace graphc
