#pragma once

#include "codegen/schedules/schedule.h"

namespace graphc {

/// Outputs seen as [outer, across, middle, along], where the transposes' operands are contiguous
/// `across` and the outputs `along`. A block reads a tile one way and writes it the other,
/// through shared memory, so that both are coalesced.
struct Tiling {
  Dim outer, across, middle, along;
  std::vector<NodeId> transposes;
  int squares = 1;  ///< A tile is this many squares of 32 by 32, side by side along.

  Dim block_count() const;
};

/// Nothing unless the outputs read, in place, a transpose that moves the innermost axis and whose
/// tiles fit in `shared_bytes_left`.
std::optional<Tiling> find_tiling(const Function& function, const std::vector<size_t>& outputs,
                                  int shared_bytes_left, const GpuTarget& target);

/// `block` counts from 0 up to the tiling's block_count().
void write_tiles(const ScheduleRequest& request, const Tiling& tiling,
                 const std::vector<size_t>& outputs, const Dim& block, FunctionWriter& writer);

}  // namespace graphc
