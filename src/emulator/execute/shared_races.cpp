#include "emulator/execute/shared_races.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "emulator/execute/warp_state.h"

namespace graphc::emulator {
namespace {

constexpr size_t longest_list = size_t{1} << 16;

bool in_same_warp(uint32_t a, uint32_t b) { return a / warp_size == b / warp_size; }

}  // namespace

SharedRaces::SharedRaces(uint32_t bytes, uint32_t narrowest_access, uint32_t threads)
    : bytes_(bytes), cell_bits_(std::countr_zero(narrowest_access)), last_warp_barrier_(threads) {}

void SharedRaces::synchronise_block() {
  listed_ = 0;
  last_barrier_ = ++now_;
}

void SharedRaces::synchronise_lanes(uint32_t first_thread, LaneMask lanes) {
  add() = {{}, lanes, 0, first_thread, Access::load};
}

void SharedRaces::make_room() {
  if (list_.size() < longest_list) {
    list_.resize(std::max<size_t>(2 * list_.size(), 16));
  } else {
    examine();
  }
}

inline bool SharedRaces::is_concurrent(Visits earlier, uint32_t thread) const {
  if (earlier.time < last_barrier_) return false;
  if (earlier.thread == thread && earlier.company == Visits::alone) return false;
  if (earlier.company == Visits::other_warps || !in_same_warp(earlier.thread, thread)) return true;
  return earlier.time >= std::min(last_warp_barrier_[thread], last_warp_barrier_[earlier.thread]);
}

inline SharedRaces::Visits SharedRaces::followed_by(Visits earlier, uint32_t thread,
                                                    bool atomic) const {
  Visits::Company company = Visits::alone;
  if (is_concurrent(earlier, thread)) {
    company = in_same_warp(earlier.thread, thread) ? Visits::same_warp : Visits::other_warps;
    company = std::max(company, earlier.company);
  }
  return {now_, static_cast<uint16_t>(thread), company, atomic};
}

inline const SharedRaces::Visits* SharedRaces::visit(Cell& cell, Access access,
                                                     uint32_t thread) const {
  const bool atomic = is_atomic(access);
  if (is_concurrent(cell.writes, thread) && !(atomic && cell.writes.atomic)) return &cell.writes;
  if (!is_store(access)) {
    if (!atomic) cell.reads = followed_by(cell.reads, thread, false);
    return nullptr;
  }
  if (is_concurrent(cell.reads, thread)) return &cell.reads;
  // The thread's own plain write, with no barrier since, still races with others' atomics.
  const bool hides_no_plain_write = atomic && (cell.writes.atomic || cell.writes.time < now_);
  cell.writes = followed_by(cell.writes, thread, hides_no_plain_write);
  return nullptr;
}

std::optional<SharedRaces::Race> SharedRaces::replay(const SharedAccess& access) {
  if (access.bytes == 0) {
    ++now_;
    for_each_lane(access.lanes,
                  [&](int lane) { last_warp_barrier_[access.first_thread + lane] = now_; });
    return std::nullopt;
  }
  for (LaneMask lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    const int lane = first_lane(lanes);
    const uint32_t thread = access.first_thread + lane;
    for (Cell& cell :
         std::span(&cells_[access.offsets[lane] >> cell_bits_], access.bytes >> cell_bits_)) {
      const Visits* rival = visit(cell, access.access, thread);
      // Any two lanes leave the history of a read that several share.
      if (rival == nullptr && access.access == Access::matrix_load) {
        rival = visit(cell, access.access, thread ^ 1);
      }
      if (rival != nullptr) return Race{lane, rival->thread, rival == &cell.writes};
    }
  }
  return std::nullopt;
}

std::optional<SharedRaces::Race> SharedRaces::examine() {
  cells_.resize((bytes_ >> cell_bits_) + 1);
  std::optional<Race> race;
  for (const SharedAccess& access : std::span(list_).first(std::exchange(listed_, 0))) {
    race = replay(access);
  }
  return race;
}

}  // namespace graphc::emulator
