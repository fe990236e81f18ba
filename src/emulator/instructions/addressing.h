#pragma once

#include "emulator/decode/instruction.h"
#include "emulator/execute/request.h"

// What the instructions that reach memory share while they are decoded.
namespace graphc::emulator {

/// What stands between the brackets of an address operand.
const ptx::Operand& address_base(Instruction& in, size_t index);
/// An address operand, in a wide row. The race detectors learn how many `bytes` are accessed there.
Value read_address(Instruction& in, size_t index, Space space, Access access, size_t bytes);

/// Takes the modifiers that change nothing which a kernel without races computes.
void take_hints(Instruction& in);

}  // namespace graphc::emulator
