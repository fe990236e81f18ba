#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/execute/request.h"

namespace graphc::emulator {

/// One warp's access to shared memory, once its addresses are known to be sound.
struct SharedAccess {
  std::array<uint32_t, warp_size> offsets;  ///< In the block's shared memory.
  LaneMask lanes;
  uint32_t bytes;  ///< 0 stands for a warp barrier among the lanes.
  uint32_t first_thread;
  Access access;
};

/// Finds races in shared memory. Two threads race if they touch the same bytes with no barrier
/// between, one of them writes, and they are not both atomic. That holds whichever ran first here,
/// so the order in which warps are emulated hides nothing.
///
/// Following each byte's history is slow, so accesses are only listed until one is suspect. A
/// barrier empties the list, and in most kernels nothing is ever examined.
class SharedRaces {
public:
  struct Race {
    int lane = 0;
    uint32_t rival = 0;  ///< A thread; the lane's own if the other is not known.
    bool rival_wrote = false;
  };

  SharedRaces(uint32_t bytes, uint32_t narrowest_access, uint32_t threads);

  void synchronise_block();
  void synchronise_lanes(uint32_t first_thread, LaneMask lanes);

  /// Room for the next access, which the caller fills in.
  SharedAccess& add() {
    if (listed_ == list_.size()) make_room();
    return list_[listed_++];
  }

  /// The race of the latest access, if it has one. The caller knows that no earlier one has.
  std::optional<Race> examine();

private:
  /// The latest visit, and who else has come since it was last safe to forget them.
  struct alignas(8) Visits {
    enum Company : uint8_t { alone, same_warp, other_warps };

    uint32_t time = 0;
    uint16_t thread = 0;
    Company company = alone;
    bool atomic = false;
  };

  /// The history of as many bytes as the kernel's narrowest access.
  struct Cell {
    Visits writes;
    Visits reads;
  };

  void make_room();
  std::optional<Race> replay(const SharedAccess& access);
  /// Records a visit, or returns the earlier ones that it races with.
  const Visits* visit(Cell& cell, Access access, uint32_t thread) const;
  bool is_concurrent(Visits earlier, uint32_t thread) const;
  Visits followed_by(Visits earlier, uint32_t thread, bool atomic) const;

  std::vector<SharedAccess> list_;
  size_t listed_ = 0;

  uint32_t bytes_;
  int cell_bits_;
  std::vector<Cell> cells_;  ///< Empty until something is examined.

  // Time advances at every barrier and runs on from one thread block to the next.
  uint32_t now_ = 0;
  uint32_t last_barrier_ = 0;
  std::vector<uint32_t> last_warp_barrier_;  ///< For each thread.
};

}  // namespace graphc::emulator
