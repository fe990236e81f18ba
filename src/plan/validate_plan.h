#pragma once

#include <string_view>

#include "plan/plan.h"

namespace graphc {

/// Whether it has the form "sm_90" or "sm_90a", and so is safe in a file's name.
bool is_architecture_name(std::string_view name);

/// Checks all that the executor, the statistics and the pictures take for granted: indices are in
/// range, each buffer is written once and before it is read, and each step has the operands that
/// its kind needs. Sizes that hold symbols are left to the run. Throws InputError.
void validate_plan(const Plan& plan);

}  // namespace graphc
