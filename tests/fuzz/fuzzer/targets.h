#pragma once

#include <string_view>

namespace graphc::fuzzing {

/// Gives bytes to one reader, checks what it accepts, and says whether it did. InputError is the
/// only right refusal: any other exception is a finding.
using Target = bool (*)(std::string_view bytes);

/// Null for a name that is not a target's.
Target find_target(std::string_view name);

}  // namespace graphc::fuzzing
