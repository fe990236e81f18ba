#pragma once

#include "check/profile/launches.h"

namespace graphc {

struct LaunchTime {
  double seconds = 0;
  /// Of a device copy that moves as many bytes, timed in the same way.
  double copy_seconds = 0;
  /// False if the operands are so small that all their copies together still fit in L2.
  bool exceeds_cache = true;
};

/// Times a launch on a GPU with events: the median of several batches, each of which rotates
/// through enough copies of the operands to overflow the L2 cache.
double time_kernel(Launcher& launcher, const DistinctLaunch& launch, uint64_t seed);

/// The same, beside a copy.
LaunchTime time_launch(Launcher& launcher, const DistinctLaunch& launch, uint64_t seed);

}  // namespace graphc
