#pragma once

#include <vector>

#include "shape/shape.h"

// An element is named by its row-major position. A reshape keeps positions, and every other
// movement maps one position to another with the two functions here.
namespace graphc {

/// The index on `axis` of the element at `position` in a tensor of `shape`.
Dim coordinate(const Dim& position, const Shape& shape, size_t axis);

/// The sum over the axes of that index times the axis's stride, with as few divisions as the
/// strides allow.
Dim strided_position(const Dim& position, const Shape& shape, const std::vector<Dim>& strides);

}  // namespace graphc
