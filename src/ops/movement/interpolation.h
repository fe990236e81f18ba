#pragma once

#include <vector>

#include "ops/movement/resampling.h"
#include "ops/op_context.h"

namespace graphc::movement {

/// For each axis that an interpolation op or its gradient resizes, the taps of every output
/// position, as vectors.
std::vector<AxisTaps> interpolation_taps(const OpContext& op);

}  // namespace graphc::movement
