#pragma once

#include "check/profile/estimate.h"
#include "check/profile/launches.h"

namespace graphc {

/// What a launch does to memory, counted from its PTX as the emulator runs it. The first three
/// ratios take only operands of at least 1/16 the size of the largest.
struct LaunchCounts {
  /// Distinct bytes requested, over the bytes of the 32-byte sectors touched.
  double sector_efficiency = 1;
  /// The share of global bytes that 16-byte accesses move.
  double wide_fraction = 0;
  /// Bytes loaded from an input over its size, for the worst input.
  double read_passes = 0;
  /// Shared-memory transactions over the least possible.
  double bank_conflict_factor = 1;
  // Over the elements of the largest operand.
  double instructions_per_element = 0;
  double integer_divisions_per_element = 0;

  int64_t blocks = 0;
  int64_t blocks_run = 0;  ///< Fewer than `blocks` if the rest were extrapolated.
  int64_t threads = 0;
  double occupancy = 0;

  CountedLaunch counted;  ///< What the estimate works from.
};

/// A long launch is sampled unless `every_block` is set. `architecture` indexes the plan's.
LaunchCounts count_launch(const Plan& plan, size_t architecture, const DistinctLaunch& launch,
                          bool every_block, uint64_t seed);

}  // namespace graphc
