#pragma once

#include <array>
#include <deque>
#include <vector>

#include "emulator/execute/address_spaces.h"
#include "emulator/execute/warp.h"
#include "emulator/kernel.h"

namespace graphc::emulator {

/// Runs thread blocks of one launch, one after another, on the calling host thread.
class ThreadBlockRunner {
public:
  ThreadBlockRunner(const Code& code, const Launch& launch, const Memory& memory,
                    const GlobalHistory& history, const RunOptions& options);

  /// Runs the block of that number, counting with x fastest. Throws Violation.
  void run(uint64_t block);

  Counters counters() const;

private:
  using Index = std::array<uint32_t, 3>;

  void start_warps();
  void pass_barrier();
  void check_same_barrier(const BasicBlock* first_warps, const BasicBlock* running_warps);
  Warp& spare_warp();
  void fill_launch_presets(const WarpState& state) const;
  void fill_warp_presets(const WarpState& state) const;
  std::string describe_thread(int lane) const;

  const Code& code_;
  const Launch& launch_;
  uint32_t threads_;
  Counters counters_;
  std::vector<BlockVisits> visits_;
  AddressSpaces memory_;
  std::array<std::vector<uint32_t>, 3> thread_indices_;  ///< For each axis, of each thread.
  std::vector<Preset> warp_presets_;

  /// The first `waiting_` are at a barrier. Without barriers, one serves for the whole launch.
  std::deque<Warp> warps_;
  size_t waiting_ = 0;

  Index block_index_{};
  uint32_t first_thread_ = 0;  ///< Of the warp that is running.
};

}  // namespace graphc::emulator
