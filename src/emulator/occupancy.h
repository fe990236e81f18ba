#pragma once

#include <string_view>

namespace graphc::emulator {

struct BlockResources {
  int threads = 0;
  int registers_per_thread = 0;
  int shared_bytes = 0;
};

/// The share of a multiprocessor's warps that such blocks can fill, from 0 to 1.
/// `arch` is a name such as "sm_90"; an unknown one counts as the nearest older one.
double occupancy(std::string_view arch, const BlockResources& block);

/// How many such blocks a multiprocessor holds at once.
int resident_blocks(std::string_view arch, const BlockResources& block);

/// The most shared memory, static and dynamic together, that one block can ask for.
int most_shared_bytes(int capability);

}  // namespace graphc::emulator
