#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "emulator/buffer.h"
#include "emulator/execute/request.h"
#include "emulator/kernel.h"

namespace graphc::emulator {

/// Who has touched the buffers that one launch stores to. All its host threads share it.
class GlobalHistory {
public:
  struct Watched {
    Watched(const Buffer& watched, uint32_t narrowest_access);

    const Buffer& buffer;
    int cell_bits;    ///< A cell stands for as many bytes as the narrowest access to the buffer.
    LazyBytes cells;  ///< Of 8 bytes each.
  };

  GlobalHistory(const Code& code, const Launch& launch, const Memory& memory,
                bool runs_every_block);

  /// Null for an address in a buffer that the launch only reads.
  const Watched* find(uint64_t address) const {
    for (size_t i = 0; i < windows_.size(); ++i) {
      if (windows_[i] == window_of(address)) return &watched_[i];
    }
    return nullptr;
  }

private:
  std::vector<uint64_t> windows_;
  std::deque<Watched> watched_;
};

/// Finds races in global memory, for the thread block that is running. Two threads race if they
/// touch the same bytes, one of them writes, and no barrier of their own block lies between.
/// Threads that only store the same value do not, since that is how a kernel raises a flag.
class GlobalRaces {
public:
  explicit GlobalRaces(const GlobalHistory& history) : history_(history) {}

  void start_block(uint64_t block);
  void synchronise_block();
  void synchronise_warp(uint32_t first_thread) {
    synchronised_warps_ |= 1U << first_thread / warp_size;
  }

  /// Call it before the request is carried out. Throws Violation.
  void check(const Request& request, uint32_t first_thread) const {
    if (request.lanes == 0 || request.is_atomic()) return;
    if (request.is_store() || may_read_watched(request)) check_lanes(request, first_thread);
  }

private:
  struct Cell;

  bool may_read_watched(const Request& request) const;
  void check_lanes(const Request& request, uint32_t first_thread) const;
  template <uint32_t Bytes>
  LaneMask store_to_fresh_cells(const Request& request, uint64_t lane_0, uint64_t next_lane) const;
  Cell revisit(Cell cell, Cell visit, bool changes, uint64_t offset) const;

  const GlobalHistory& history_;
  uint32_t block_ = 0;
  uint32_t barriers_ = 0;
  uint32_t synchronised_warps_ = 0;  ///< Those that met a warp barrier since the block's last.
};

}  // namespace graphc::emulator
