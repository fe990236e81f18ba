#include "emulator/execute/shared_memory.h"

#include <algorithm>
#include <bit>
#include <span>

#include "emulator/execute/warp_state.h"
#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

bool in_same_warp(uint32_t a, uint32_t b) { return a / warp_size == b / warp_size; }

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

inline bool SharedMemory::is_concurrent(Visits earlier, uint32_t thread) const {
  if (earlier.time < last_barrier_) return false;
  if (earlier.thread == thread && earlier.company == Visits::alone) return false;
  if (earlier.company == Visits::other_warps || !in_same_warp(earlier.thread, thread)) return true;
  return earlier.time >= std::min(last_warp_barrier_[thread], last_warp_barrier_[earlier.thread]);
}

inline SharedMemory::Visits SharedMemory::followed_by(Visits earlier, uint32_t thread,
                                                      bool atomic) const {
  Visits::Company company = Visits::alone;
  if (is_concurrent(earlier, thread)) {
    company = in_same_warp(earlier.thread, thread) ? Visits::same_warp : Visits::other_warps;
    company = std::max(company, earlier.company);
  }
  return {now_, static_cast<uint16_t>(thread), company, atomic};
}

inline SharedMemory::Verdict SharedMemory::visit(Cell& cell, Access access, uint32_t thread) const {
  const bool atomic = access == Access::atomic_load || access == Access::atomic_store;
  if (is_concurrent(cell.writes, thread) && !(atomic && cell.writes.atomic)) {
    return Verdict::races_with_write;
  }
  if (access == Access::load || access == Access::atomic_load) {
    if (cell.writes.time < block_start_) return Verdict::unwritten;
    if (!atomic) cell.reads = followed_by(cell.reads, thread, false);
    return Verdict::fine;
  }
  if (is_concurrent(cell.reads, thread)) return Verdict::races_with_read;
  // The thread's own plain write, with no barrier since, still races with others' atomics.
  const bool hides_no_plain_write = atomic && (cell.writes.atomic || cell.writes.time < now_);
  cell.writes = followed_by(cell.writes, thread, hides_no_plain_write);
  return Verdict::fine;
}

void SharedMemory::report(Verdict verdict, const Cell& cell, const Request& request,
                          uint32_t thread, const VariableAccess& at) {
  const auto lane = static_cast<int>(thread % warp_size);
  if (verdict == Verdict::unwritten) report_unwritten(request, lane, at.place("shared"));
  const bool was_written = verdict == Verdict::races_with_write;
  const uint32_t rival = (was_written ? cell.writes : cell.reads).thread;
  throw Violation("shared-memory race: it {} offset {} of {}, which {} {} with no barrier between",
                  request.is_store() ? "writes" : "reads", at.offset, at.variable.name,
                  rival == thread ? "another thread" : fmt::format("thread {}", rival),
                  was_written ? "wrote" : "read")
      .in_lane(lane);
}

template <uint32_t Bytes>
[[gnu::flatten]] void SharedMemory::transfer_by_lane(const Request& request, uint64_t window,
                                                     uint32_t first_thread) {
  const Access access = request.access;
  const uint32_t cells_each = Bytes >> cell_bits_;
  // The lanes nearly always address one variable, which is looked up again only when one does not.
  uint64_t base = 0;
  uint32_t size = 0;
  uint32_t start = 0;
  for_each_lane(request.lanes, [&](int lane) {
    const uint64_t address = request.addresses[lane];
    if (!fits(address - base, Bytes, size)) {
      const VariableAccess at = locate(segment_, "shared", request, lane, window);
      base = address - at.offset;
      size = at.variable.size;
      start = at.variable.offset;
    }
    const uint64_t index = start + (address - base);
    for (Cell& cell : std::span(&cells_[index >> cell_bits_], cells_each)) {
      const Verdict verdict = visit(cell, access, first_thread + lane);
      if (verdict != Verdict::fine) [[unlikely]] {
        report(verdict, cell, request, first_thread + lane,
               locate(segment_, "shared", request, lane, window));
      }
    }
    request.move<Bytes>(lane, &data_[index]);
  });
}

void SharedMemory::transfer(const Request& request, uint64_t window, uint32_t first_thread) {
  // When a whole warp reads one address, two of its lanes leave the same history as all would,
  // unless a warp barrier has told the lanes apart.
  const bool is_broadcast = request.access == Access::load && request.lanes == all_lanes &&
                            now_ == last_barrier_ && request.has_stride<0>();
  Request checked = request;
  if (is_broadcast) checked.lanes = lane_bits.front() | lane_bits.back();
  with_constant_size(request, [&](auto bytes) {
    transfer_by_lane<bytes()>(checked, window, first_thread);
    if (is_broadcast) request.broadcast_first_lane<bytes()>();
  });
}

}  // namespace graphc::emulator
