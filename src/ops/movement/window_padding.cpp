#include "ops/movement/window_padding.h"

#include "ops/movement/axes.h"

namespace graphc::movement {

bool pads_to_same_size(const OpContext& op) {
  return op.attributes().text("padding_algorithm", "EXPLICIT") == "SAME";
}

std::vector<Padding> window_padding(const OpContext& op, const Shape& extents, const Shape& sizes,
                                    const std::vector<int64_t>& strides) {
  const size_t rank = extents.size();
  std::vector<Padding> padding(rank);
  const std::string algorithm = op.attributes().text("padding_algorithm", "EXPLICIT");
  if (algorithm == "SAME") {
    for (size_t axis = 0; axis < rank; ++axis) {
      const Dim last_start = (ceil_div(extents[axis], strides[axis]) - 1) * strides[axis];
      const Dim total = max(last_start + sizes[axis] - extents[axis], 0);
      padding[axis] = {floor_div(total, 2), total - floor_div(total, 2)};
    }
  } else if (algorithm == "EXPLICIT") {
    const std::vector<int64_t> amounts =
        op.attributes().integers("paddings", std::vector<int64_t>(rank, 0));
    const size_t per_axis = amounts.size() == rank ? 1 : 2;
    require_count(amounts.size(), per_axis * rank, "paddings");
    for (size_t axis = 0; axis < rank; ++axis) {
      padding[axis] = {amounts[per_axis * axis], amounts[per_axis * (axis + 1) - 1]};
    }
  } else if (algorithm != "VALID") {
    unsupported("the padding algorithm '" + algorithm + "'");
  }
  return padding;
}

}  // namespace graphc::movement
