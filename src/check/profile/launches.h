#pragma once

#include <vector>

#include "check/verify/test_inputs.h"
#include "plan/plan.h"
#include "runtime/launching.h"

namespace graphc {

/// A kernel at one set of sizes.
struct DistinctLaunch {
  struct Operand {
    DType dtype = DType::opaque;
    int64_t elements = 0;
    bool is_input = false;
    InputRange range;

    uint64_t bytes() const { return static_cast<uint64_t>(elements) * dtype_size(dtype); }
  };

  const Step* step = nullptr;  ///< The first that launches it.
  int uses = 0;                ///< Setup steps and the others are listed apart.
  const Variant* variant = nullptr;
  Bindings key_symbols;
  std::vector<int64_t> sizes;  ///< Of symbols_of(key).
  /// Some size depends on a run's data, such as a count of boxes, so a small one was chosen.
  bool sizes_are_assumed = false;
  std::vector<Operand> operands;  ///< Inputs, then outputs.
  /// What the plan says that it moves: all of its operands, unless it gathers from a table.
  uint64_t moved_bytes = 0;

  uint64_t bytes() const;
};

struct LaunchList {
  std::vector<DistinctLaunch> launches;
  /// Kernel steps that cannot run at these sizes, such as those of a branch for other sizes.
  int steps_left_out = 0;
};

/// The launches of a run with these values for the inputs' symbols, without those of no blocks.
/// Throws InputError if the sizes break a constraint of the program.
LaunchList distinct_launches(const Plan& plan, const Launcher& launcher,
                             const Bindings& input_symbols);

/// Fills device memory with `bytes` of seeded values that suit the operand, repeating if large.
void fill_operand(Device& device, DeviceAddress address, uint64_t bytes,
                  const DistinctLaunch::Operand& operand, uint64_t seed);

}  // namespace graphc
