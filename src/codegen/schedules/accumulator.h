#pragma once

#include "codegen/schedules/team.h"
#include "codegen/value_writer.h"

namespace graphc {

/// One thread's share of one reduction.
///
/// Two sums can be taken before the row's value `c` that they depend on is known, which saves a
/// streamed row one pass: that of exp(x - c), kept relative to the largest x so far, and that of
/// (x - c)^2, kept as Welford's mean and squared deviations.
class Accumulator {
public:
  /// Takes a sum early only if `early` allows it.
  Accumulator(const Function& function, NodeId reduction, const AxisSplit& split, bool early);

  NodeId reduction() const { return reduction_; }
  /// The node whose elements it takes in.
  NodeId element() const { return element_; }
  /// The `c` of an early sum, which is needed only by finish(); otherwise no_node.
  NodeId centre() const { return centre_; }

  void declare(const Team& team, FunctionWriter& writer);
  void take_in(const Code& element, FunctionWriter& writer) const;
  /// Writes the team's total, and makes it known as the reduction's value at `row`.
  void finish(const Team& team, const Dim& row, ValueWriter& values, FunctionWriter& writer) const;

private:
  enum class Kind : uint8_t { plain, exponentials, squares };

  std::string variable(const char* suffix = "") const;
  std::string call(Prim prim, const std::vector<std::string>& operands) const;

  NodeId reduction_;
  NodeId element_;
  NodeId centre_ = no_node;
  Kind kind_ = Kind::plain;
  Prim combiner_;
  DType dtype_;
  int lanes_ = 1;
};

}  // namespace graphc
