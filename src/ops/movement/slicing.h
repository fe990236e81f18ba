#pragma once

#include <vector>

#include "ops/op_context.h"

namespace graphc::movement {

/// The positions start, start + step, ... of one axis.
struct Range {
  Dim start;
  Dim count;
  int64_t step = 1;
  bool is_dropped = false;  ///< The result of indexing lacks this axis.
};

/// The bounds of a slice as an op gives them, with one entry for each listed axis.
struct SliceBounds {
  std::vector<int64_t> axes;
  std::vector<Dim> starts;
  std::vector<Dim> ends;
  std::vector<int64_t> steps;  ///< Empty if all are 1.
  std::vector<int64_t> dropped_axes;
};

/// One range for each axis of `shape`, by Python's rules for negative and excessive bounds.
std::vector<Range> resolve_ranges(const OpContext& op, const Shape& shape,
                                  const SliceBounds& bounds);

Value read_ranges(Value x, const std::vector<Range>& ranges);
/// `x` with `patch`, which has as many elements as the ranges, where read_ranges would read.
Value write_ranges(Value x, const std::vector<Range>& ranges, Value patch);

}  // namespace graphc::movement
