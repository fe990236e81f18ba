#pragma once

#include <vector>

#include "ops/op_context.h"

namespace graphc::movement {

struct Padding {
  Dim before;
  Dim after;
};

/// The padding of each spatial axis of a pooling or a convolution, from the attributes `paddings`
/// and `padding_algorithm`.
std::vector<Padding> window_padding(const OpContext& op, const Shape& extents, const Shape& sizes,
                                    const std::vector<int64_t>& strides);

/// Whether the padding is chosen so that there is one window for each stride.
bool pads_to_same_size(const OpContext& op);

}  // namespace graphc::movement
