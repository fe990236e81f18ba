#pragma once

#include "emulator/code.h"
#include "emulator/kernel.h"

namespace graphc::emulator {

/// Throws Violation for a launch that a GPU would refuse, or whose arguments do not fit the kernel.
void check_launch(const Code& code, const Launch& launch);

}  // namespace graphc::emulator
