#pragma once

#include <vector>

#include "plan/plan.h"

namespace graphc {

/// A kernel step, with the `check` steps that have passed whenever it runs.
struct CallSite {
  const Step* step = nullptr;
  std::vector<const Step*> checks;
};

/// In the order of BuiltPlan::originals.
std::vector<CallSite> call_sites(const Plan& plan);

}  // namespace graphc
