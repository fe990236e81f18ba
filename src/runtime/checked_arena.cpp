#include "runtime/checked_arena.h"

#include <utility>

#include "support/error.h"

namespace graphc {

CheckedArena::~CheckedArena() {
  for (const Allocation& buffer : buffers_) pool_.release(buffer);
}

void CheckedArena::advance_to(int32_t step) {
  for (; next_ < slots_.size() && slots_[next_].first <= step; ++next_) {
    const ArenaSlot& slot = slots_[next_];
    if (slot.bytes > 0) {
      auto old = occupants_.upper_bound(slot.offset);
      while (old != occupants_.end() && slots_[old->second].offset < slot.offset + slot.bytes) {
        pool_.release(std::exchange(buffers_[old->second], {}));
        old = occupants_.erase(old);
      }
      occupants_[slot.offset + slot.bytes] = next_;
    }
    buffers_[next_] = pool_.acquire(slot.bytes);
  }
}

DeviceAddress CheckedArena::address_of(int32_t slot) const {
  ensure(buffers_[slot].address != 0, "no value takes the place of a live one in the arena");
  return buffers_[slot].address;
}

}  // namespace graphc
