#pragma once

#include <string_view>

#include "check/profile/gpu_model.h"
#include "emulator/counters.h"
#include "emulator/occupancy.h"
#include "support/json_writer.h"

namespace graphc {

/// What the emulator counted of a launch, with traffic, and what its blocks occupy.
struct CountedLaunch {
  emulator::Counters counters;
  emulator::BlockResources block;
  double memory_bytes = 0;  ///< What must cross the memory bus: each byte that it touches, once.

  /// One of the counters, for the whole launch even if it was sampled.
  double total(uint64_t counted) const;
  emulator::Traffic traffic() const;
};

/// A model's opinion of a launch's time, never a measurement.
struct Estimate {
  double seconds = 0;
  /// The time of its bytes or of its multiply-adds at the card's peak rate, whichever is longer.
  double roofline_seconds = 0;
  std::string_view limit;  ///< What takes longest, such as "memory" or "tensor_cores".
};

Estimate estimate_launch(const CountedLaunch& launch, const GpuModel& gpu);

/// The fields that `profile --json` gives for these.
void write_counts(JsonWriter& json, const CountedLaunch& launch, const Estimate& estimate);

}  // namespace graphc
