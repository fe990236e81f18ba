#pragma once

#include <vector>

#include "ops/op_context.h"

namespace graphc::movement {

/// How a pooling covers one spatial axis with windows.
struct PoolAxis {
  int axis = 0;
  Dim extent;  ///< Of the input.
  Dim count;   ///< Of windows.
  /// Window i covers [floor(i * extent / count), ceil((i + 1) * extent / count)). Otherwise it
  /// covers `size` positions from i * stride - before.
  bool is_adaptive = false;
  Dim size;  ///< If adaptive, at least that of the largest window.
  int64_t stride = 1;
  Dim before;
  Dim after;  ///< At least as far as the last window reaches past the input.
};

/// Reads the attributes that the pooling ops share. `kernel` is the op's kernel size.
std::vector<PoolAxis> pool_axes(const OpContext& op, const Shape& input, const Shape& kernel);

struct PoolWindows {
  /// The input's axes, with windows in place of positions, and then axes within the windows.
  Value elements;
  std::vector<int64_t> inner_axes;  ///< What to reduce over.
  Shape pooled_shape;
};

/// Positions outside the input or the window hold `fill`.
PoolWindows pool_windows(Value x, const std::vector<PoolAxis>& axes, Operand fill);

/// What an average divides each window's sum by. It broadcasts to the pooled shape.
Value pool_divisors(Builder& builder, const std::vector<PoolAxis>& axes, int rank, bool exclusive,
                    DType dtype);

}  // namespace graphc::movement
