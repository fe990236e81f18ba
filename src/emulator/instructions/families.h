#pragma once

#include "emulator/decode/instruction.h"

namespace graphc::emulator {

/// Emits the steps of any instruction but those of control flow. Throws Violation.
void decode_by_family(Instruction& in);

// Each of these returns false, having done nothing, for an opcode that is not of its family.
bool decode_movement(Instruction& in);
bool decode_memory_access(Instruction& in);
bool decode_conversion(Instruction& in);
bool decode_comparison(Instruction& in);
bool decode_collective(Instruction& in);
bool decode_async_copy(Instruction& in);
bool decode_matrix(Instruction& in);

// These are told the instruction's type, which is what decides among them.
bool decode_float_arithmetic(Instruction& in, Type type);
bool decode_integer_arithmetic(Instruction& in, Type type);
bool decode_bitwise(Instruction& in, Type type);

}  // namespace graphc::emulator
