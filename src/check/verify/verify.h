#pragma once

#include <optional>
#include <semaphore>
#include <string>
#include <vector>

#include "check/verify/call_sites.h"
#include "check/verify/trial.h"
#include "kernel/key.h"
#include "planner/build_plan.h"
#include "runtime/launching.h"

namespace graphc {

struct VerifyOptions {
  uint64_t seed = 0;
  bool fast_math = false;
  /// Values for some of the plan's symbols. The others are searched for.
  Bindings sizes;
  /// A launch is sampled if evaluating it whole would compute more than about this many elements.
  double most_whole_elements = 12e6;
};

/// What came of checking one unique kernel.
struct KernelVerdict {
  struct Failure {
    std::string variant;
    std::vector<int64_t> sizes;  ///< Of symbols_of(key).
    std::string fault;
    /// The key, as the site binds it, already differs from the graph.
    bool key_is_wrong = false;
    bool is_device_fault = false;
  };

  int32_t group = -1;
  std::string architecture;
  int launches = 0;
  int sites_checked = 0;
  /// No sizes were found that satisfy the program, or the variant's conditions.
  int sites_not_reached = 0;
  std::vector<std::string> variants_checked;
  std::vector<std::string> variants_not_reached;
  Evidence evidence;
  Sampling sampling;
  /// What the check did not cover, as sentences. A kernel with any is only partly checked.
  std::vector<std::string> gaps;
  std::optional<Failure> failure;  ///< The first; checking stops there.
};

/// Compares a plan's compiled kernels with the graph that they came from.
class Verifier {
public:
  /// `built` must outlive it.
  Verifier(const BuiltPlan& built, VerifyOptions options);

  /// Runs every variant at several sizes, and every call site that differs from the others at one.
  /// Threads may share a Verifier, each with a device of its own.
  KernelVerdict verify(int32_t group, Launcher& launcher) const;

private:
  class GroupCheck;

  const BuiltPlan& built_;
  VerifyOptions options_;
  std::vector<CallSite> sites_;
  std::vector<std::vector<size_t>> sites_of_group_;
  /// Keeps the memory bounded however many threads there are.
  mutable std::counting_semaphore<> large_trials_{3};
};

/// A plan that launches only this key, which then also stands for the graph.
BuiltPlan plan_of_key(const Key& key);

}  // namespace graphc
