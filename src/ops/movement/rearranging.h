#pragma once

#include <vector>

#include "ops/op_context.h"

// Rearrangements that also serve as the gradients of their opposites.
namespace graphc::movement {

/// With no axes, it rolls the flattened tensor.
Value roll(Value x, std::vector<int64_t> axes, const std::vector<Dim>& shifts);

/// Lowers an op on images through its form for [N, C, H, W].
Lowering on_images(Value (*rearrange)(const OpContext&, Value));

// These take and give [N, C, H, W].
Value pixel_shuffle(Value x, const Dim& factor);
Value pixel_unshuffle(Value x, const Dim& factor);
Value channel_shuffle(Value x, const Dim& groups);

/// Adds up the patches that the op's attributes describe, into images of that height and width.
Value fold(const OpContext& op, Value columns, const Dim& height, const Dim& width);

}  // namespace graphc::movement
