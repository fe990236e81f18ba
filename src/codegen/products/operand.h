#pragma once

#include <functional>
#include <optional>

#include "codegen/value_writer.h"

namespace graphc {

/// One batch of matrices that is summed over its depth. Its other axis, the rows of a left operand
/// or the columns of a right one, is called its breadth.
struct MatrixOperand {
  static MatrixOperand left_of(const Function& function, NodeId product);
  static MatrixOperand right_of(const Function& function, NodeId product);

  NodeId node = no_node;
  Dim batches, breadth, depth;
  bool depth_is_last = true;  ///< In the node's own shape.

  Dim position(const Dim& batch, const Dim& across, const Dim& step) const {
    return batch * breadth * depth +
           (depth_is_last ? across * depth + step : step * breadth + across);
  }
};

/// How threads best fetch an operand.
struct OperandAccess {
  bool along_depth = true;  ///< The direction in which its elements are nearest in memory.
  int lanes = 1;            ///< How many of those one access can take.
  /// It is a view of the kernel's inputs, so it can be copied without being computed.
  bool is_addressable = false;
  /// If it is one input, at equal distances along an axis: that distance in elements.
  std::optional<Dim> depth_stride, breadth_stride;
};

/// With `along_depth`, the best access in that direction.
OperandAccess choose_access(const Function& function, const MatrixOperand& operand, int most_lanes,
                            std::optional<bool> along_depth = {});

/// Where an element, or with lanes a whole aligned vector, lies in memory.
struct Location {
  Expr pointer;
  Expr is_present;              ///< Where this is false, it is zero. Nothing if it is always there.
  std::optional<Dim> position;  ///< In its input, if it can only be in one.
};

/// Writes no branch. Nothing if the node is no view of inputs, or the lanes are no aligned vector.
std::optional<Location> locate(const Function& function, FunctionWriter& writer, NodeId id,
                               const Dim& position);

}  // namespace graphc
