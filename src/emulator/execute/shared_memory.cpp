#include "emulator/execute/shared_memory.h"

#include <algorithm>
#include <bit>

#include "emulator/execute/warp_state.h"
#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

bool in_same_warp(uint32_t a, uint32_t b) { return a / warp_size == b / warp_size; }

[[noreturn]] void report_race(const Request& request, uint32_t thread, const VariableAccess& at,
                              std::string_view earlier_action, uint32_t earlier_thread) {
  const std::string other =
      earlier_thread == thread ? "another thread" : fmt::format("thread {}", earlier_thread);
  throw Violation("shared-memory race: it {} offset {} of {}, which {} {} with no barrier between",
                  request.is_store() ? "writes" : "reads", at.offset, at.variable.name, other,
                  earlier_action)
      .in_lane(static_cast<int>(thread % warp_size));
}

}  // namespace

SharedMemory::SharedMemory(const Code& code, uint32_t threads)
    : segment_(code.shared),
      cell_bits_(std::countr_zero(code.narrowest_shared_access)),
      data_(segment_.size),
      cells_((segment_.size >> cell_bits_) + 1),
      last_warp_barrier_(threads) {}

void SharedMemory::reset() { block_start_ = last_barrier_ = ++now_; }

void SharedMemory::synchronise_block() { last_barrier_ = ++now_; }

void SharedMemory::synchronise_lanes(uint32_t first_thread, LaneMask lanes) {
  ++now_;
  for_each_lane(lanes, [&](int lane) { last_warp_barrier_[first_thread + lane] = now_; });
}

inline bool SharedMemory::is_concurrent(const Visits& earlier, uint32_t thread) const {
  if (earlier.time < last_barrier_) return false;
  if (earlier.thread == thread && earlier.company == Visits::alone) return false;
  if (earlier.company == Visits::other_warps || !in_same_warp(earlier.thread, thread)) return true;
  return earlier.time >= std::min(last_warp_barrier_[thread], last_warp_barrier_[earlier.thread]);
}

inline void SharedMemory::record(Visits& visits, uint32_t thread, bool atomic) const {
  Visits::Company company = Visits::alone;
  if (is_concurrent(visits, thread)) {
    company = std::max(visits.company, in_same_warp(visits.thread, thread) ? Visits::same_warp
                                                                           : Visits::other_warps);
  }
  visits = {now_, static_cast<uint16_t>(thread), company, atomic};
}

inline void SharedMemory::visit(Cell& cell, const Request& request, uint32_t thread,
                                const VariableAccess& at) const {
  const bool atomic = request.is_atomic();
  if (is_concurrent(cell.writes, thread) && !(atomic && cell.writes.atomic)) {
    report_race(request, thread, at, "wrote", cell.writes.thread);
  }
  if (request.is_store()) {
    if (is_concurrent(cell.reads, thread))
      report_race(request, thread, at, "read", cell.reads.thread);
    // A plain write since the last barrier still races with other threads' atomics.
    const bool after_plain_write = cell.writes.time == now_ && !cell.writes.atomic;
    record(cell.writes, thread, atomic && !after_plain_write);
  } else if (cell.writes.time < block_start_) {
    report_unwritten(request, static_cast<int>(thread % warp_size), at.place("shared"));
  } else if (!atomic) {
    record(cell.reads, thread, false);
  }
}

void SharedMemory::transfer(const Request& request, uint64_t window, uint32_t first_thread) {
  const uint32_t cells_each = request.bytes >> cell_bits_;
  with_constant_size(request, [&](auto bytes) {
    for_each_lane(request.lanes, [&](int lane) {
      const VariableAccess at = locate(segment_, "shared", request, lane, window);
      Cell* cells = &cells_[at.in_segment() >> cell_bits_];
      for (uint32_t i = 0; i < cells_each; ++i) visit(cells[i], request, first_thread + lane, at);
      request.move<decltype(bytes)::value>(lane, &data_[at.in_segment()]);
    });
  });
}

}  // namespace graphc::emulator
