#pragma once

#include <vector>

#include "emulator/execute/local_memory.h"
#include "emulator/execute/warp_state.h"

namespace graphc::emulator {

/// How often a basic block ran.
struct BlockVisits {
  uint64_t warps = 0;
  uint64_t threads = 0;
};

/// Runs 32 threads. Lanes that branch apart become separate groups. The group at the earliest
/// basic block runs next, and groups that reach the same block merge.
class Warp {
public:
  Warp(const Code& code, AddressSpaces& memory, std::vector<BlockVisits>& visits);
  Warp(const Warp&) = delete;
  Warp& operator=(const Warp&) = delete;

  /// For filling the preset rows, which keep their values from one start to the next.
  const WarpState& state() const { return state_; }

  // Both run until the threads have all ended or all wait at one barrier. They throw Violation.
  void start(uint32_t first_thread, LaneMask lanes);
  void pass_barrier();

  /// The block behind the barrier at which the warp waits; null once it has ended.
  const BasicBlock* barrier() const;

private:
  struct Group {
    BlockId block;
    LaneMask lanes;
  };

  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  void run();
  bool may_enter(const Group& group) const;
  LaneMask awaited_lanes(const Group& group) const;
  void check_waiting_is_sound() const;
  void run_group(size_t index);
  void run_steps(const BasicBlock& block);
  void run_sparing_idle_lanes(const Step& step);
  void send(LaneMask lanes, BlockId block);

  const Code& code_;
  std::vector<BlockVisits>& visits_;
  std::vector<CacheLine> registers_;
  LocalMemory local_;
  WarpState state_;
  LaneMask launched_ = 0;
  LaneMask alive_ = 0;
  std::vector<Group> groups_;  ///< The earliest block last.
};

}  // namespace graphc::emulator
