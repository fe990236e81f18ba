#pragma once

#include <string>

#include "driver/style.h"
#include "plan/plan.h"

// Each unique group, the most used first. Ties go by digest, so the order of a program's
// independent ops leaves no trace.
namespace graphc {

std::string keys_text(const Plan& plan, const Style& style);
std::string keys_json(const Plan& plan);

}  // namespace graphc
