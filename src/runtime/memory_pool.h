#pragma once

#include <compare>
#include <cstdint>
#include <set>

#include "runtime/queue.h"

namespace graphc {

struct Allocation {
  uint64_t capacity = 0;
  DeviceAddress address = 0;  ///< 0 for none.

  auto operator<=>(const Allocation&) const = default;
};

struct MemoryCounters {
  int64_t allocations = 0;  ///< Calls to the device.
  int64_t reuses = 0;       ///< Values that took the memory of a dead one.
  uint64_t held_bytes = 0;
  uint64_t peak_bytes = 0;
};

/// All the device memory of one queue. What comes back serves later work on that queue.
class MemoryPool {
public:
  /// Without `reuse`, what comes back is freed.
  MemoryPool(Queue& queue, bool reuse) : queue_(queue), reuse_(reuse) {}
  ~MemoryPool();
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;

  Allocation acquire(uint64_t bytes);
  void release(const Allocation& allocation) noexcept;
  /// Makes `allocation` hold `bytes`, in place of its contents. It is empty if this throws.
  void grow(Allocation& allocation, uint64_t bytes);

  MemoryCounters& counters() { return counters_; }
  const MemoryCounters& counters() const { return counters_; }

private:
  Allocation allocate(uint64_t wished, uint64_t needed);
  void free(const Allocation& allocation) noexcept;
  void free_idle(std::set<Allocation>::iterator idle);

  Queue& queue_;
  bool reuse_;
  std::set<Allocation> idle_;  ///< Ordered, so that equal runs get equal addresses.
  uint64_t idle_bytes_ = 0;
  MemoryCounters counters_;
};

}  // namespace graphc
