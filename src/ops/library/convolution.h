#pragma once

#include "ops/op_context.h"

namespace graphc {

// For an op whose first operands are a convolution's input and filter.

/// The attributes of its library step.
Attributes convolution_attributes(const OpContext& op, int spatial_rank);
Convolution convolution_geometry(const OpContext& op, int spatial_rank);

/// Adds the op's library step, which fusion may replace by products of this geometry.
Tensors convolution_step(const OpContext& op, const Attributes& attributes,
                         const Convolution& geometry, const Tensors& operands,
                         const std::vector<ResultType>& results);

}  // namespace graphc
