#pragma once

#include "emulator/decode/instruction.h"

namespace graphc::emulator {

/// Throws Violation if GPUs of that compute capability, such as 75, lack the instruction.
/// Call it before any modifier is taken.
void check_availability(const Instruction& in, int capability);

}  // namespace graphc::emulator
