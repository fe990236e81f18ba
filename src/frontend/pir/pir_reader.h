#pragma once

#include <string_view>

#include "program/program.h"

namespace graphc {

/// Reads the JSON that Paddle 3 saves, given as UTF-8. Messages do not name the file.
Program read_pir(std::string_view text);

}  // namespace graphc
