#pragma once

#include <cstdint>
#include <vector>

namespace graphc {

inline constexpr uint64_t arena_alignment = 256;

/// A value that is in use from step `first` to step `last`, both included.
struct ArenaSlot {
  uint64_t bytes = 0;
  int32_t first = 0;
  int32_t last = 0;
  uint64_t offset = 0;
};

/// Gives each slot an aligned offset, apart from all that are in use with it. Returns the arena's
/// size. The slots must be in the order of `first`.
uint64_t place_in_arena(std::vector<ArenaSlot>& slots);

}  // namespace graphc
