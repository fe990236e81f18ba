#pragma once

#include <vector>

#include "graph/values.h"

// Weighted sums of neighbouring elements, as interpolation and grid sampling take them.
namespace graphc::movement {

/// One neighbour along one axis. Each tensor broadcasts to the result's shape.
struct Tap {
  Value position;  ///< A whole number, as a float. It is clamped into the axis.
  Value weight;    ///< Absent for 1.
  Value inside;    ///< If present and false, the neighbour counts as 0.
};

struct AxisTaps {
  int axis = 0;
  std::vector<Tap> taps;
};

/// The two neighbours of each coordinate.
std::vector<Tap> linear_taps(Value coordinate);
/// The four neighbours of each coordinate, under Keys' kernel with a = -0.75.
std::vector<Tap> cubic_taps(Value coordinate);

/// Sums over every combination of one tap for each listed axis. Other axes stay as they are.
Value resample(Value x, const std::vector<AxisTaps>& axes, const Shape& shape);

/// Gives `axis` the extent `size` as Pillow does: the filter widens with `step`, the distance in
/// `x` between neighbours of the result, and its weights within the axis sum to 1.
Value resize_smoothly(Value x, int axis, const Dim& size, Value step, bool is_cubic);

}  // namespace graphc::movement
