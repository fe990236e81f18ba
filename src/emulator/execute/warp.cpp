#include "emulator/execute/warp.h"

#include <bit>
#include <cstring>

#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

template <typename T>
void restore_lanes(T* __restrict row, const T* __restrict old_row, LaneMask lanes) {
  for (int lane = 0; lane < warp_size; ++lane) {
    const T restored = -static_cast<T>((lanes & lane_bits[lane]) != 0);
    row[lane] ^= (row[lane] ^ old_row[lane]) & restored;
  }
}

template <typename T>
void run_and_restore(const Step& step, WarpState& state) {
  T old_rows[std::tuple_size_v<decltype(step.results)>][warp_size];
  for (int i = 0; i < step.result_count; ++i) {
    std::memcpy(old_rows[i], state.row<T>(step.results[i]), sizeof old_rows[i]);
  }
  step.execute(step, state);
  for (int i = 0; i < step.result_count; ++i) {
    restore_lanes(state.row<T>(step.results[i]), old_rows[i], ~state.active);
  }
}

}  // namespace

Warp::Warp(const Code& code, AddressSpaces& memory, std::vector<BlockVisits>& visits)
    : code_(code),
      visits_(visits),
      registers_(code.register_bytes / sizeof(CacheLine)),
      local_(code.local),
      state_{.registers = reinterpret_cast<std::byte*>(registers_.data()),
             .memory = &memory,
             .local = &local_} {}

void Warp::start(uint32_t first_thread, LaneMask lanes) {
  state_.first_thread = first_thread;
  launched_ = alive_ = lanes;
  local_.reset();
  send(lanes, 0);
  run();
}

void Warp::pass_barrier() {
  run_group(0);
  run();
}

const BasicBlock* Warp::barrier() const {
  return groups_.empty() ? nullptr : &code_.blocks[groups_[0].block];
}

void Warp::run() {
  for (size_t candidates = groups_.size(); candidates > 0;) {
    if (may_enter(groups_[--candidates])) {
      run_group(candidates);
      candidates = groups_.size();
    }
  }
  check_waiting_is_sound();
}

bool Warp::may_enter(const Group& group) const {
  const BasicBlock::Gate gate = code_.blocks[group.block].gate;
  return gate == BasicBlock::Gate::none ||
         (gate == BasicBlock::Gate::warp_members && awaited_lanes(group) == 0);
}

/// The lanes that a group's member masks name, and that have neither arrived nor ended.
LaneMask Warp::awaited_lanes(const Group& group) const {
  const BasicBlock& block = code_.blocks[group.block];
  const auto* members = state_.row<LaneMask>(block.members);
  LaneMask named = 0;
  LaneMask naming_themselves = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    named |= members[lane] & -static_cast<LaneMask>((group.lanes & lane_bits[lane]) != 0);
    naming_themselves |= members[lane] & lane_bits[lane];
  }
  if (const LaneMask intruders = group.lanes & ~naming_themselves; intruders != 0) {
    throw Violation("the thread is not in the member mask that it gives")
        .in_lane(first_lane(intruders))
        .on_line(block.line);
  }
  return named & alive_ & ~group.lanes;
}

/// No group can run, which is right only if none is left or the whole warp is at one barrier.
void Warp::check_waiting_is_sound() const {
  if (groups_.empty()) return;
  const Group& group = groups_.back();
  const BasicBlock& block = code_.blocks[group.block];
  if (block.gate == BasicBlock::Gate::warp_members) {
    throw Violation("the thread skips a warp operation whose member mask names it")
        .in_lane(first_lane(awaited_lanes(group)))
        .on_line(block.line);
  }
  if (group.lanes != launched_) {
    throw Violation("the thread skips a barrier that others wait at")
        .in_lane(first_lane(launched_ & ~group.lanes))
        .on_line(block.line);
  }
}

void Warp::run_group(size_t index) {
  const Group group = groups_[index];
  groups_.erase(groups_.begin() + static_cast<ptrdiff_t>(index));
  const BasicBlock& block = code_.blocks[group.block];
  state_.active = group.lanes;
  run_steps(block);

  BlockVisits& visits = visits_[group.block];
  ++visits.warps;
  visits.threads += group.lanes == all_lanes ? warp_size : std::popcount(group.lanes);

  const LaneMask taken = block.is_conditional ? state_.lanes_where(block.condition) : 0;
  send(group.lanes & taken, block.taken);
  send(group.lanes & ~taken, block.next);
}

void Warp::run_steps(const BasicBlock& block) {
  const Step* step = block.steps.data();
  const Step* const end = step + block.steps.size();
  try {
    if (state_.active == alive_) {
      for (; step != end; ++step) step->execute(*step, state_);
    } else {
      for (; step != end; ++step) run_sparing_idle_lanes(*step);
    }
  } catch (Violation& violation) {
    violation.line = step->line;
    throw;
  }
}

void Warp::run_sparing_idle_lanes(const Step& step) {
  if (!step.outlives_block) {
    step.execute(step, state_);
  } else if (step.wide_results) {
    run_and_restore<uint64_t>(step, state_);
  } else {
    run_and_restore<uint32_t>(step, state_);
  }
}

void Warp::send(LaneMask lanes, BlockId block) {
  if (lanes == 0) return;
  if (block == kernel_end) {
    alive_ &= ~lanes;
    return;
  }
  auto place = groups_.begin();
  while (place != groups_.end() && place->block > block) ++place;
  if (place != groups_.end() && place->block == block) {
    place->lanes |= lanes;
  } else {
    groups_.insert(place, {block, lanes});
  }
}

}  // namespace graphc::emulator
