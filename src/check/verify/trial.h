#pragma once

#include <memory>
#include <string>
#include <vector>

#include "check/verify/experiment.h"
#include "runtime/launching.h"

namespace graphc {

/// How much of the launches that were too large to check whole was checked.
struct Sampling {
  int64_t blocks = 0;
  int64_t blocks_run = 0;
  int64_t elements = 0;
  int64_t elements_compared = 0;

  Sampling& operator+=(const Sampling& other);
};

/// What came of running one variant.
struct Outcome {
  std::string fault;  ///< Empty if nothing is wrong.
  /// The device reported the fault. A GPU runs nothing after that.
  bool is_device_fault = false;
  std::vector<Evidence> evidence;  ///< For each of the kernel's outputs.
  Sampling sampling;
  std::string gap;  ///< What kept the check from covering all that it should, if anything.
};

/// Compares a kernel with what the graph makes of an experiment's inputs.
class Trial {
public:
  virtual ~Trial() = default;

  /// Both may throw reference::OutOfReach.
  virtual Outcome check_variant(Launcher& launcher, const Variant& variant) = 0;
  /// Evaluates the key in place of a kernel, which tells whose fault a mismatch is.
  virtual bool agrees_with(const Key& key) = 0;
};

// The experiment must outlive these.

/// Compares every element.
std::unique_ptr<Trial> make_whole_trial(Experiment& experiment);
/// Compares a sample, in time and memory that hardly depend on the sizes.
std::unique_ptr<Trial> make_sampled_trial(Experiment& experiment);

}  // namespace graphc
