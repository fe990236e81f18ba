#pragma once

#include <unordered_map>
#include <vector>

#include "plan/plan.h"

namespace graphc {

/// For each step, the buffers that nothing reads after it. A buffer that a nested block reads
/// lives until the step that holds the block has finished. Outputs, updates, inputs, parameters
/// and constants are in no list, and neither is what a block yields.
using Liveness = std::unordered_map<const Step*, std::vector<BufferId>>;

Liveness analyse_liveness(const Plan& plan);

}  // namespace graphc
