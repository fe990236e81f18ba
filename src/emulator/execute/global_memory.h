#pragma once

#include "emulator/execute/request.h"
#include "emulator/memory.h"

namespace graphc::emulator {

/// Carries out a request to the buffers of `memory`, or to the kernel's constant tables.
/// Throws Violation.
void transfer_global(const Request& request, const Memory& memory, const Code& code);

}  // namespace graphc::emulator
