#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "emulator/execute/warp_state.h"

namespace graphc::emulator {

/// One cp.async of one warp.
struct PendingCopy {
  using PerLane = std::array<uint32_t, warp_size>;

  PendingCopy(LaneMask copying, uint32_t size, const PerLane& open_groups, const PerLane& places)
      : lanes(copying), bytes(size), groups(open_groups), offsets(places) {}

  LaneMask lanes;  ///< Those that have not waited for it yet.
  uint32_t bytes;
  PerLane groups;
  PerLane offsets;  ///< In the block's shared memory.
};

/// The asynchronous copies that a warp has begun. Each thread counts its own groups.
class PendingCopies {
public:
  void clear() { copies_.clear(); }

  void add(LaneMask lanes, uint32_t bytes, const std::array<uint32_t, warp_size>& offsets) {
    copies_.emplace_back(lanes, bytes, open_groups_, offsets);
  }

  void commit(LaneMask lanes) {
    for (int lane = 0; lane < warp_size; ++lane) {
      open_groups_[lane] += (lanes & lane_bits[lane]) != 0 ? 1 : 0;
    }
  }

  /// Calls `finish(copy, lanes)` for what is committed, but not in one of the `newest` groups.
  template <typename Finish>
  void complete(LaneMask lanes, uint32_t newest, Finish finish) {
    for (PendingCopy& copy : copies_) {
      LaneMask due = 0;
      for (int lane = 0; lane < warp_size; ++lane) {
        due |= -LaneMask{open_groups_[lane] - copy.groups[lane] > newest} & lane_bits[lane];
      }
      // The later copies are in the same groups, or in newer ones.
      if (due == 0) break;
      due &= lanes & copy.lanes;
      if (due != 0) finish(copy, due);
      copy.lanes &= ~due;
    }
    std::erase_if(copies_, [](const PendingCopy& copy) { return copy.lanes == 0; });
  }

private:
  std::vector<PendingCopy> copies_;
  std::array<uint32_t, warp_size> open_groups_{};
};

}  // namespace graphc::emulator
