#pragma once

#include "emulator/counters.h"
#include "emulator/execute/request.h"
#include "emulator/memory.h"

namespace graphc::emulator {

/// Adds a request to the traffic of each buffer that it touches.
void count_global_traffic(const Request& request, const Memory& memory, Counters& counters);

/// Adds the transactions that 32 banks of 4 bytes need for a request.
void count_shared_traffic(const Request& request, Counters& counters);

}  // namespace graphc::emulator
