#pragma once

#include <cstdint>
#include <vector>

#include "emulator/counters.h"
#include "emulator/execute/request.h"
#include "emulator/memory.h"

namespace graphc::emulator {

/// Adds a request to the traffic of each buffer that it touches, and its sectors to `sectors`.
void count_global_traffic(const Request& request, const Memory& memory, Counters& counters,
                          std::vector<uint64_t>& sectors);

/// Adds the different ones among a thread block's `sectors` to their buffers, and empties the list.
void count_block_sectors(std::vector<uint64_t>& sectors, const Memory& memory, Counters& counters);

/// Adds the transactions that 32 banks of 4 bytes need for a request.
void count_shared_traffic(const Request& request, Counters& counters);

}  // namespace graphc::emulator
