#pragma once

#include "plan/plan.h"

namespace graphc {

/// For a plan with no checksum, as graphc 1.0 wrote them: compares each fact that it states twice,
/// or that its kernels' sources state too. The kernel files must be loaded. Throws InputError.
void cross_check_plan(const Plan& plan);

}  // namespace graphc
