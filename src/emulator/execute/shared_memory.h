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
  struct alignas(8) Visits {
    enum Company : uint8_t { alone, same_warp, other_warps };

    uint32_t time = 0;
    uint16_t thread = 0;
    Company company = alone;
    bool atomic = false;
  };

  enum class Verdict { fine, unwritten, races_with_write, races_with_read };

  /// The history of as many bytes as the kernel's narrowest access.
  struct Cell {
    Visits writes;
    Visits reads;
  };

  template <uint32_t Bytes>
  void transfer_by_lane(const Request& request, uint64_t window, uint32_t first_thread);
  /// Records a visit, unless it is a fault.
  Verdict visit(Cell& cell, Access access, uint32_t thread) const;
  bool is_concurrent(Visits earlier, uint32_t thread) const;
  Visits followed_by(Visits earlier, uint32_t thread, bool atomic) const;
  [[noreturn, gnu::noinline]] static void report(Verdict verdict, const Cell& cell,
                                                 const Request& request, uint32_t thread,
                                                 const VariableAccess& at);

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
