#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"
#include "viz/captions.h"
#include "viz/drawing.h"

namespace graphc {

/// The nodes of a drawing at which a step's operands arrive and its results leave.
struct Ports {
  std::vector<std::vector<int>> readers;  ///< For each input.
  std::vector<int> writers;               ///< For each output; -1 if no node computes it.
};

/// A launch as one node.
Drawing::Node closed_group(const Plan& plan, const Step& launch, const Caption& caption,
                           int parent);

/// A launch as a cluster of its primitives, with shapes in the plan's symbols.
Ports draw_open_group(Drawing& drawing, const Plan& plan, const Step& launch,
                      const Caption& caption, int parent);

/// The group whose digest starts with `digest`, in its key's own symbols. Throws InputError.
Drawing draw_key(const Plan& plan, const std::string& digest);

}  // namespace graphc
