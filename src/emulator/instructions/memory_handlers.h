#pragma once

#include "emulator/decode/instruction.h"
#include "emulator/execute/request.h"

// The steps that move data between rows and memory. The first source of each is the address.
namespace graphc::emulator {

/// For `count` elements of `type` in each lane. A load fills the bits above them with zeros.
Handler load_or_store(Access access, Type type, size_t count);

/// For the update that the instruction names. It has two more sources, and gives the old value.
Handler take_atomic_update(Instruction& in, Type type, Space space);

}  // namespace graphc::emulator
