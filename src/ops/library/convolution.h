#pragma once

#include "ops/op_context.h"

namespace graphc {

/// The attributes of the step for an op whose first operands are a convolution's input and filter.
Attributes convolution_attributes(const OpContext& op, int spatial_rank);

}  // namespace graphc
