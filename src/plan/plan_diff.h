#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/statistics.h"

namespace graphc {

/// A unique group that is in only one of two plans, or differs between them.
struct GroupChange {
  Digest key;
  std::vector<std::string> ops;
  int uses_before = 0;  ///< 0 if it appeared.
  int uses_after = 0;   ///< 0 if it vanished.
  /// For one that appeared, a group that vanished and computed the same ops.
  std::optional<Digest> replaces;
  /// Such as "sm_90: PTX and cubin differ", or where its key first departs from `replaces`.
  std::vector<std::string> details;
};

struct PlanDiff {
  PlanStatistics before;
  PlanStatistics after;
  // Groups are matched by key.
  std::vector<GroupChange> appeared;
  std::vector<GroupChange> vanished;
  std::vector<GroupChange> changed;
  std::vector<std::string> differing_fields;  ///< Of plan.json.

  bool identical() const { return differing_fields.empty() && changed.empty(); }
  // These count library steps too, so that a product which becomes a kernel is no regression.
  // They leave out what splitting a sum adds.
  bool has_more_launches = false;
  bool moves_more_bytes = false;  ///< With unknown dims at their nominal size.
};

/// Both plans must have their kernels.
PlanDiff diff_plans(const Plan& before, const Plan& after);

}  // namespace graphc
