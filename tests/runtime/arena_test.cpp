#include "runtime/arena.h"

#include <algorithm>

#include "check/emulator_device.h"
#include "runtime/checked_arena.h"
#include "runtime/seeded.h"
#include "runtime/sizes.h"
#include "testing/catch.h"

namespace graphc::testing {

TEST_CASE("values that live together never share a byte of the arena") {
  // The larger count takes the quicker way of placing.
  const int32_t count = GENERATE(1, 7, 300, 5000);
  Random random(count);
  std::vector<ArenaSlot> slots;
  std::vector<uint64_t> live(count + 20);
  for (int32_t first = 0; first < count; ++first) {
    const auto last = static_cast<int32_t>(first + random.integer(0, 19));
    slots.push_back({static_cast<uint64_t>(random.integer(0, 40) * 1000), first, last});
    for (int32_t step = first; step <= last; ++step) live[step] += slots.back().bytes;
  }
  const uint64_t size = place_in_arena(slots);
  CHECK(size <= std::ranges::max(live) * 3 / 2 + arena_alignment);

  int faults = 0;
  for (auto a = slots.begin(); a != slots.end(); ++a) {
    faults += a->offset % arena_alignment != 0 || a->offset + a->bytes > size;
    for (auto b = a + 1; b != slots.end() && b->first <= a->last; ++b) {
      faults +=
          std::max(a->offset, b->offset) < std::min(a->offset + a->bytes, b->offset + b->bytes);
    }
  }
  CHECK(faults == 0);
}

TEST_CASE("the emulator's arena keeps each value's checks, and catches a wrong placement") {
  const std::unique_ptr<Device> emulator = make_emulator_device();
  const std::unique_ptr<Queue> queue = emulator->make_queue(nullptr);
  MemoryPool pool(*queue, true);
  const std::vector<ArenaSlot> slots = {{16, 0, 2, 0}, {8, 1, 2, 0}};
  CheckedArena arena(pool, slots);
  char bytes[16] = {};
  arena.advance_to(0);
  queue->upload(arena.address_of(0), bytes, 16);
  arena.advance_to(1);
  CHECK_THROWS_WITH(queue->download(bytes, arena.address_of(1), 8), contains("nothing wrote"));
  CHECK_THROWS_WITH(queue->upload(arena.address_of(1), bytes, 9), contains("overruns"));
  CHECK_THROWS_AS(arena.address_of(0), InternalError);
}

TEST_CASE("the runtime's quick evaluation of sizes agrees with the compiler's") {
  const Dim dim = parse_dim(GENERATE("3*S0*V1 - 7", "floordiv(S0 + 5, V1) + mod(V1, S0)",
                                     "min(S0, 4) * max(V1, -2)", "pow2(S0 + V1)"));
  for (int64_t size = 0; size < 10; ++size) {
    for (int64_t value = -5; value < 6; ++value) {
      Sizes sizes;
      sizes.bind({Symbol::Kind::size, 0}, size);
      CHECK_FALSE(sizes.has_all({dim}));
      sizes.bind({Symbol::Kind::value, 1}, value);
      CHECK(sizes.evaluate(dim) == sizes.bindings().evaluate(dim));
    }
  }
}

}  // namespace graphc::testing
