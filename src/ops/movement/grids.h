#pragma once

#include "ops/movement/resampling.h"
#include "ops/op_context.h"

namespace graphc::movement {

/// Where grid_sample reads, which its gradient needs too.
struct GridSampling {
  Value image;
  Shape shape;  ///< Of the result.
  std::vector<AxisTaps> axes;
  /// For each of `axes`, how fast its position moves with the grid's coordinate.
  Tensors slopes;
};

/// From the op's first two operands, the image and the grid.
GridSampling grid_sampling(const OpContext& op);

/// Where affine_grid's points lie before they are transformed: x, y and perhaps z. Each broadcasts
/// to the grid's shape. The op's operand number `size` gives the size of the image.
Tensors base_grid(const OpContext& op, size_t size, DType dtype);

}  // namespace graphc::movement
