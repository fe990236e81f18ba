#pragma once

#include <string>
#include <vector>

#include "driver/style.h"
#include "plan/plan_diff.h"

namespace graphc {

std::string diff_text(const PlanDiff& diff, const Style& style);

/// `failed` names the measures of --fail-on that grew.
std::string diff_json(const PlanDiff& diff, const std::vector<std::string>& failed);

}  // namespace graphc
