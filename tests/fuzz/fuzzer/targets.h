#pragma once

#include <string_view>

namespace graphc::fuzzing {

/// Gives bytes to one reader and checks what it accepts. InputError is the only right refusal: any
/// other exception is a finding.
using Target = void (*)(std::string_view bytes);

/// Null for a name that is not a target's.
Target find_target(std::string_view name);

}  // namespace graphc::fuzzing
