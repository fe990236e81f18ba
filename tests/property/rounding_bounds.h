#pragma once

#include <vector>

#include "check/reference/evaluate.h"
#include "fusion/fusion_options.h"

namespace graphc::property {

/// evaluate_with_bounds under a precision. It does not know what the compiler chose to round, so it
/// allows a rounding of each float32 product and of every float32 value that leads to one. All else
/// keeps its usual bound.
std::vector<BoundedTensor> evaluate_with_rounding(const Function& function, const Bindings& symbols,
                                                  const std::vector<const Tensor*>& inputs,
                                                  const Accuracy& accuracy, Precision precision);

}  // namespace graphc::property
