#pragma once

#include <array>
#include <limits>
#include <vector>

#include "check/reference/array.h"
#include "check/reference/evaluate.h"
#include "check/reference/scalar.h"
#include "check/reference/sized_node.h"

namespace graphc::reference {

/// The radius of an element that could be anything, NaN included.
inline constexpr double unbounded = std::numeric_limits<double>::infinity();
/// A radius too small to matter, which says that a zero may have either sign.
inline constexpr double either_sign = std::numeric_limits<double>::denorm_min();

/// Values, each with the distance within which every correct implementation stays.
struct Bounded {
  Array value;
  Array radius;           ///< float64, of the same shape.
  bool is_exact = false;  ///< Every radius is known to be 0.

  static Bounded exactly(Array value);
};

/// Half the distance from 1 to the next number of a float dtype.
double unit_roundoff(DType dtype);
/// Below this, a result may have lost all relative precision.
double smallest_normal(DType dtype);

Bounded evaluate_bounded(const SizedNode& sized, const std::vector<Bounded>& operands,
                         const Accuracy& accuracy);

using Radii = std::array<double, 3>;

/// The radius of `value`, which `op` gave for these operands.
double bound_element(const ScalarOp& op, const Operands& operands, const Radii& radii, Cell value,
                     const Accuracy& accuracy);

// The radii of `value`, the node's result, for each kind of node.
Array bound_elementwise(const Node& node, const std::vector<Bounded>& operands, const Array& value,
                        const Accuracy& accuracy);
Array bound_reduction_or_scan(const Node& node, const Bounded& operand, const Array& value);

}  // namespace graphc::reference
