#pragma once

#include <map>
#include <vector>

#include "runtime/arena.h"
#include "runtime/memory_pool.h"

namespace graphc {

/// Stands in for the arena on a device that checks accesses. Each slot gets a buffer of its own, so
/// that stray accesses and reads of unwritten bytes are caught. A slot loses its buffer when
/// another takes its place in the arena, so a wrong placement is caught too.
class CheckedArena {
public:
  CheckedArena(MemoryPool& pool, const std::vector<ArenaSlot>& slots)
      : pool_(pool), slots_(slots), buffers_(slots.size()) {}
  ~CheckedArena();
  CheckedArena(const CheckedArena&) = delete;
  CheckedArena& operator=(const CheckedArena&) = delete;

  /// Gives a buffer to each slot whose first step is `step` or earlier.
  void advance_to(int32_t step);
  DeviceAddress address_of(int32_t slot) const;

private:
  MemoryPool& pool_;
  const std::vector<ArenaSlot>& slots_;
  std::vector<Allocation> buffers_;
  std::map<uint64_t, size_t> occupants_;  ///< By the end of their place.
  size_t next_ = 0;
};

}  // namespace graphc
