#include "kernel/index_map.h"

#include <algorithm>

#include "shape/terms.h"

namespace graphc {
namespace {

/// The joint index on the axes from `first` on that span `extent`, with `below` elements inside.
Dim coordinate_of_run(const Dim& position, const Shape& shape, size_t first, const Dim& extent,
                      const Dim& below) {
  const bool is_outermost =
      std::all_of(shape.begin(), shape.begin() + static_cast<ptrdiff_t>(first),
                  [](const Dim& dim) { return dim == 1; });
  const Dim index = floor_div(position, below);
  return is_outermost && extent != 1 ? index : mod(index, extent);
}

}  // namespace

Dim coordinate(const Dim& position, const Shape& shape, size_t axis) {
  return coordinate_of_run(position, shape, axis, shape[axis], contiguous_strides(shape)[axis]);
}

Dim strided_position(const Dim& position, const Shape& shape, const std::vector<Dim>& strides) {
  Dim sum;
  Dim below = 1;
  for (size_t end = shape.size(); end > 0;) {
    size_t first = end - 1;
    const Dim& stride = strides[first];
    Dim extent = shape[first];
    while (extent != 1 && first > 0 &&
           (shape[first - 1] == 1 || strides[first - 1] == stride * extent)) {
      extent = extent * shape[--first];
    }
    if (extent != 1 && stride != 0) {
      sum = sum + stride * coordinate_of_run(position, shape, first, extent, below);
    }
    below = below * extent;
    end = first;
  }
  return rejoin_divisions(sum);
}

}  // namespace graphc
