#include "runtime/memory_pool.h"

#include <algorithm>
#include <iterator>
#include <new>
#include <utility>

#include "support/error.h"

namespace graphc {
namespace {

/// Wasting this much costs less than a call to the device.
constexpr uint64_t negligible_bytes = 32 << 10;

/// What has outgrown its memory is likely to grow again.
uint64_t with_room_to_grow(uint64_t bytes) { return bytes + bytes / 2 + negligible_bytes; }

}  // namespace

MemoryPool::~MemoryPool() {
  for (const Allocation& idle : idle_) free(idle);
}

Allocation MemoryPool::acquire(uint64_t bytes) {
  // A much larger buffer is better kept for a value that needs it.
  const auto fit = idle_.lower_bound({bytes, 0});
  if (fit != idle_.end() && fit->capacity <= 4 * bytes + negligible_bytes) {
    const Allocation allocation = *fit;
    queue_.recycle(allocation.address, bytes);
    idle_.erase(fit);
    idle_bytes_ -= allocation.capacity;
    ++counters_.reuses;
    return allocation;
  }

  const bool has_grown = fit != idle_.begin() && std::prev(fit)->capacity > bytes / 2;
  if (has_grown) free_idle(std::prev(fit));
  // Values that grow in leaps would otherwise leave a trail of buffers that fit nothing.
  while (!idle_.empty() && idle_.begin()->capacity < bytes &&
         idle_bytes_ > 8 * (counters_.held_bytes - idle_bytes_ + bytes)) {
    free_idle(idle_.begin());
  }
  const Allocation allocation = allocate(has_grown ? with_room_to_grow(bytes) : bytes, bytes);
  if (allocation.capacity > bytes) queue_.recycle(allocation.address, bytes);
  return allocation;
}

void MemoryPool::release(const Allocation& allocation) noexcept {
  if (allocation.address == 0) return;
  if (!reuse_) return free(allocation);
  try {
    idle_.insert(allocation);
    idle_bytes_ += allocation.capacity;
  } catch (const std::bad_alloc&) {
    free(allocation);
  }
}

void MemoryPool::grow(Allocation& allocation, uint64_t bytes) {
  if (bytes <= allocation.capacity) return;
  // This is the largest buffer by far, so it gets little room to grow, and none after a leap.
  const bool creeps = allocation.capacity > bytes / 2;
  if (allocation.address != 0) free(std::exchange(allocation, {}));
  allocation = allocate(creeps ? bytes + bytes / 8 + negligible_bytes : bytes, bytes);
}

Allocation MemoryPool::allocate(uint64_t wished, uint64_t needed) {
  Allocation allocation;
  try {
    allocation = {wished, queue_.allocate(wished)};
  } catch (const MachineError&) {
    while (!idle_.empty()) free_idle(idle_.begin());
    allocation = {needed, queue_.allocate(needed)};
  }
  ++counters_.allocations;
  counters_.held_bytes += allocation.capacity;
  counters_.peak_bytes = std::max(counters_.peak_bytes, counters_.held_bytes);
  return allocation;
}

void MemoryPool::free(const Allocation& allocation) noexcept {
  counters_.held_bytes -= allocation.capacity;
  queue_.free(allocation.address);
}

void MemoryPool::free_idle(std::set<Allocation>::iterator idle) {
  idle_bytes_ -= idle->capacity;
  free(*idle);
  idle_.erase(idle);
}

}  // namespace graphc
