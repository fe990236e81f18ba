#pragma once

#include <string_view>

#include "emulator/code.h"

namespace graphc::emulator {

/// The entry `name` of a PTX module, with all that it calls. Throws Violation.
Code decode(std::string_view name, std::string_view ptx);

}  // namespace graphc::emulator
