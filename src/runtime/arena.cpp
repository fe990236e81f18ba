#include "runtime/arena.h"

#include <algorithm>
#include <tuple>

#include "support/error.h"

namespace graphc {
namespace {

// Placing the largest first leaves the fewest gaps, but takes quadratic time.
constexpr size_t most_placed_by_size = 4096;
constexpr uint64_t largest_arena = uint64_t{1} << 60;

struct Placed {
  uint64_t start, end;
  int32_t first, last;
};

/// The lowest gap that fits. `placed` is in the order of `start`.
uint64_t find_gap(const std::vector<Placed>& placed, const ArenaSlot& slot, uint64_t bytes) {
  uint64_t start = 0;
  for (const Placed& other : placed) {
    if (other.last < slot.first || other.first > slot.last) continue;
    if (other.start >= start + bytes) break;
    start = std::max(start, other.end);
  }
  return start;
}

}  // namespace

uint64_t place_in_arena(std::vector<ArenaSlot>& slots) {
  std::vector<ArenaSlot*> order;
  order.reserve(slots.size());
  for (ArenaSlot& slot : slots) {
    slot.offset = 0;
    if (slot.bytes > 0) order.push_back(&slot);
  }
  const bool by_size = order.size() <= most_placed_by_size;
  if (by_size) {
    std::sort(order.begin(), order.end(), [](const ArenaSlot* a, const ArenaSlot* b) {
      return std::tie(b->bytes, a) < std::tie(a->bytes, b);
    });
  }

  std::vector<Placed> placed;
  placed.reserve(order.size());
  uint64_t size = 0;
  for (ArenaSlot* slot : order) {
    if (!by_size) std::erase_if(placed, [&](const Placed& old) { return old.last < slot->first; });
    const uint64_t bytes = (slot->bytes + arena_alignment - 1) / arena_alignment * arena_alignment;
    slot->offset = find_gap(placed, *slot, bytes);
    placed.insert(std::ranges::upper_bound(placed, slot->offset, {}, &Placed::start),
                  {slot->offset, slot->offset + bytes, slot->first, slot->last});
    size = std::max(size, slot->offset + bytes);
    if (size > largest_arena) throw InputError("the tensors are too large for any device");
  }
  return size;
}

}  // namespace graphc
