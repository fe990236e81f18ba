#pragma once

#include <vector>

#include "emulator/execute/request.h"

namespace graphc::emulator {

/// A thread block's shared memory, with a race detector. Two threads race if they touch the same
/// bytes with no barrier between, one of them writes, and they are not both atomic. That holds
/// whichever ran first here, so the order in which warps are emulated hides nothing.
class SharedMemory {
public:
  SharedMemory(const Code& code, uint32_t threads);

  /// Makes everything unwritten, for the next thread block.
  void reset();
  void synchronise_block();
  void synchronise_lanes(uint32_t first_thread, LaneMask lanes);

  /// The addresses count from `window`. Throws Violation.
  void transfer(const Request& request, uint64_t window, uint32_t first_thread);

private:
  /// The latest visit, and who else has come since it was last safe to forget them.
  struct Visits {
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

  void visit(Cell& cell, const Request& request, uint32_t thread, const VariableAccess& at) const;
  bool is_concurrent(const Visits& earlier, uint32_t thread) const;
  void record(Visits& visits, uint32_t thread, bool atomic) const;

  const Segment& segment_;
  int cell_bits_;
  std::vector<std::byte> data_;
  std::vector<Cell> cells_;

  // Time advances at every barrier and runs on from one thread block to the next.
  uint32_t now_ = 0;
  uint32_t block_start_ = 0;
  uint32_t last_barrier_ = 0;
  std::vector<uint32_t> last_warp_barrier_;  ///< For each thread.
};

}  // namespace graphc::emulator
