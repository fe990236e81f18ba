#include "emulator/execute/shared_memory.h"

#include <algorithm>
#include <cstring>

#include "emulator/execute/vectorised.h"
#include "emulator/execute/warp_state.h"
#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

// A state has four fields of 16 bits, one bit for each byte. Multiplying a mask of bytes by a sum
// of these puts it in those fields.
constexpr uint32_t bytes_per_state = 16;
constexpr uint64_t unwritten = 1;
constexpr uint64_t in_flight = uint64_t{1} << 16;
constexpr uint64_t read_since_barrier = uint64_t{1} << 32;
constexpr uint64_t written_since_barrier = uint64_t{1} << 48;

/// States come in whole batches, which lets the compiler clear them in vectors.
constexpr size_t state_batch = 8;

constexpr uint64_t first_bytes(uint32_t count) { return (uint64_t{1} << count) - 1; }

/// The kernel's variables, with the dynamic one given its size and placed last.
Segment sized_segment(const Code& code, const Launch& launch) {
  Segment segment = code.shared;
  if (code.dynamic_shared) {
    Variable& dynamic = segment.variables[*code.dynamic_shared];
    dynamic.offset = (segment.size + 15) / 16 * 16;
    dynamic.size = launch.dynamic_shared_bytes;
    segment.size = dynamic.offset + dynamic.size;
  }
  return segment;
}

}  // namespace

SharedMemory::SharedMemory(const Code& code, const Launch& launch)
    : transfer_(vectorised<transfer_in>()),
      segment_(sized_segment(code, launch)),
      data_(segment_.size),
      states_((segment_.size / bytes_per_state / state_batch + 1) * state_batch),
      races_(segment_.size, code.narrowest_shared_access, launch.block.volume()),
      pending_((launch.block.volume() + warp_size - 1) / warp_size) {}

void SharedMemory::reset() {
  std::ranges::fill(states_, first_bytes(bytes_per_state) * unwritten);
  races_.synchronise_block();
  for (PendingCopies& copies : pending_) copies.clear();
}

void SharedMemory::synchronise_block() {
  constexpr uint64_t lasting = first_bytes(bytes_per_state) * (unwritten + in_flight);
  for (uint64_t *batch = states_.data(), *end = batch + states_.size(); batch != end;
       batch += state_batch) {
#pragma GCC unroll 8
    for (size_t i = 0; i < state_batch; ++i) batch[i] &= lasting;
  }
  races_.synchronise_block();
}

void SharedMemory::commit_copies(uint32_t first_thread, LaneMask lanes) {
  pending_[first_thread / warp_size].commit(lanes);
}

// From its wait on, a copy counts as a plain store of the thread that made it.
void SharedMemory::await_copies(uint32_t first_thread, LaneMask lanes, uint32_t newest) {
  const auto land = [&](const PendingCopy& copy, LaneMask done) {
    races_.add() = {copy.offsets, done, copy.bytes, first_thread, Access::store};
    const uint64_t landed = first_bytes(copy.bytes) * in_flight;
    const uint64_t fresh = first_bytes(copy.bytes) * written_since_barrier;
    uint64_t* const states = states_.data();
    for_each_lane(done, [&](int lane) {
      const uint32_t shift = copy.offsets[lane] % bytes_per_state;
      uint64_t& state = states[copy.offsets[lane] / bytes_per_state];
      state = (state & ~(landed << shift)) | fresh << shift;
    });
  };
  pending_[first_thread / warp_size].complete(lanes, newest, land);
}

void SharedMemory::check_addresses(const Request& request) const {
  for_each_lane(request.lanes, [&](int lane) { locate(segment_, "shared", request, lane, 0); });
}

inline void SharedMemory::find_offsets(const Request& request, uint64_t window,
                                       SharedAccess& access) const {
  // The lanes nearly always address one variable, and are then checked all at once.
  const int leader = first_lane(request.lanes);
  const VariableAccess first = locate(segment_, "shared", request, leader, window);
  const uint64_t base = request.addresses[leader] - first.offset;
  const uint64_t last = first.variable.size - request.bytes;
  const uint64_t forbidden = (request.bytes - 1) | uint64_t{1} << 63;
  const uint64_t* __restrict addresses = request.addresses;
  uint32_t* __restrict offsets = access.offsets.data();
  const uint32_t start = first.variable.offset;
  uint64_t all_bits = 0;
  uint64_t all_margins = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    all_bits |= addresses[lane] - base;
    all_margins |= last - (addresses[lane] - base);
  }
  const auto shift = static_cast<uint32_t>(start - base);
  each_lane_independently(
      [&](int lane) { offsets[lane] = static_cast<uint32_t>(addresses[lane]) + shift; });
  if ((all_bits & forbidden) == 0 && all_margins >> 63 == 0) return;
  for_each_lane(request.lanes, [&](int lane) {
    const uint64_t offset = addresses[lane] - base;
    if (offset > last || (offset & forbidden) != 0) {
      offsets[lane] = locate(segment_, "shared", request, lane, window).in_segment();
    }
  });
}

/// Returns whether some byte has been touched since the barrier in a way that may be a race.
template <uint32_t Bytes, bool IsStore>
inline bool SharedMemory::move(const Request& request, uint64_t window,
                               const SharedAccess& access) {
  constexpr uint32_t piece = std::min(Bytes, bytes_per_state);
  constexpr uint64_t bytes = first_bytes(piece);
  constexpr uint64_t unready = bytes * (IsStore ? in_flight : in_flight + unwritten);
  constexpr uint64_t suspect = bytes * (written_since_barrier + (IsStore ? read_since_barrier : 0));
  constexpr uint64_t cleared = IsStore ? bytes * unwritten : 0;
  const uint64_t flying = request.access == Access::async_store ? in_flight : 0;
  const uint64_t marks = bytes * (IsStore ? written_since_barrier + flying : read_since_barrier);

  uint64_t* const states = states_.data();
  std::byte* const memory = data_.data();
  std::byte* const registers = request.data;
  uint64_t seen = 0;
  const auto move_lane = [&](int lane) {
    const uint32_t offset = access.offsets[lane];
    const uint32_t shift = piece == bytes_per_state ? 0 : offset % bytes_per_state;
    for (uint32_t part = 0; part < Bytes / piece; ++part) {
      uint64_t& state = states[offset / bytes_per_state + part];
      const uint64_t own = state >> shift;
      if ((own & unready) != 0) [[unlikely]] {
        report_unready(request, window, lane, (own & bytes * in_flight) != 0);
      }
      seen |= own;
      state = (state & ~(cleared << shift)) | marks << shift;
    }
    std::byte* const mine = registers + size_t{Bytes} * lane;
    std::memcpy(IsStore ? memory + offset : mine, IsStore ? mine : memory + offset, Bytes);
  };
  if (request.lanes == all_lanes) {
#pragma GCC unroll 4
    for (int lane = 0; lane < warp_size; ++lane) move_lane(lane);
  } else {
    for_each_lane(request.lanes, move_lane);
  }
  return (seen & suspect) != 0;
}

void SharedMemory::transfer_in(SharedMemory& memory, const Request& request, uint64_t window,
                               uint32_t first_thread) {
  if (request.lanes == 0) return;
  SharedAccess& access = memory.races_.add();
  access.lanes = request.lanes;
  access.bytes = request.bytes;
  access.first_thread = first_thread;
  access.access = request.access;
  memory.find_offsets(request, window, access);
  bool is_suspect = false;
  with_constant_size(request, [&](auto bytes) {
    is_suspect = request.is_store() ? memory.move<bytes(), true>(request, window, access)
                                    : memory.move<bytes(), false>(request, window, access);
  });
  if (request.access == Access::async_store) {
    memory.pending_[first_thread / warp_size].add(request.lanes, request.bytes, access.offsets);
  }
  if (is_suspect && !memory.allows_races_) memory.check_for_race(request, window, first_thread);
}

void SharedMemory::report_unready(const Request& request, uint64_t window, int lane,
                                  bool is_in_flight) const {
  const VariableAccess at = locate(segment_, "shared", request, lane, window);
  if (!is_in_flight) report_unwritten(request, lane, at.place("shared"));
  throw Violation(
      "it {} offset {} of {} before a thread has waited for its asynchronous copy there",
      request.is_store() ? "writes" : "reads", at.offset, at.variable.name)
      .in_lane(lane);
}

void SharedMemory::check_for_race(const Request& request, uint64_t window, uint32_t first_thread) {
  const std::optional<SharedRaces::Race> race = races_.examine();
  if (!race) return;
  const VariableAccess at = locate(segment_, "shared", request, race->lane, window);
  const bool is_known = race->rival != first_thread + race->lane;
  throw Violation("shared-memory race: it {} offset {} of {}, which {} {} with no barrier between",
                  request.is_store() ? "writes" : "reads", at.offset, at.variable.name,
                  is_known ? fmt::format("thread {}", race->rival) : "another thread",
                  race->rival_wrote ? "wrote" : "read")
      .in_lane(race->lane);
}

}  // namespace graphc::emulator
