#pragma once

#include <unordered_map>

#include "plan/plan.h"
#include "viz/drawing.h"

namespace graphc {

/// What a step computes, in the words of the model's author.
struct Caption {
  /// Whether it belongs to a training step's backward pass or to its optimizer.
  bool is_backward = false;
  Drawing::Lines heading;  ///< Its pass and its layers. May be empty.
  /// Without what it only recomputes from the forward pass, or prepares for the backward one.
  Drawing::Lines ops;
  Drawing::Lines updates;  ///< The parameters that it writes. May be empty.
};

using Captions = std::unordered_map<const Step*, Caption>;

/// One for each step of the plan, at any depth.
Captions caption_steps(const Plan& plan);

}  // namespace graphc
