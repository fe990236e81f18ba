#pragma once

#include "plan/plan.h"
#include "viz/drawing.h"

namespace graphc {

struct DrawingOptions {
  /// Opens each group into its primitives, and shows parameters and constants.
  bool detail = false;
  /// Draws layers that repeat back to back once, with their count.
  bool fold = false;
};

/// One node for each step, with subgraphs and nested blocks as clusters. It shows nothing of the
/// compiled kernels, so a plan looks the same before and after compiling.
Drawing draw_plan(const Plan& plan, const DrawingOptions& options);

}  // namespace graphc
