#pragma once

#include <optional>

#include "codegen/schedules/team.h"
#include "codegen/value_writer.h"
#include "kernel/centred_sum.h"

namespace graphc {

/// One thread's share of one reduction.
///
/// A centred sum can be taken before its `c` is known, which saves a streamed row one pass. That of
/// exp(x - c) is kept relative to the largest x so far, that of x - c relative to the first, and
/// that of (x - c)^2 as Welford's mean and squared deviations.
class Accumulator {
public:
  /// Takes a sum early only if `early` allows it.
  Accumulator(const Function& function, NodeId reduction, bool early);

  NodeId reduction() const { return reduction_; }
  /// The node whose elements it takes in.
  NodeId element() const { return element_; }
  /// The `c` of an early sum, which is needed only by finish(); otherwise no_node.
  NodeId centre() const { return centre_; }

  void declare(const Team& team, FunctionWriter& writer);
  void take_in(const Expr& element, FunctionWriter& writer) const;
  /// Writes the team's total, and makes it known as the reduction's value at `row`.
  void finish(const Team& team, const Dim& row, ValueWriter& values, FunctionWriter& writer) const;

private:
  using Kind = CentredSum::Kind;

  Expr call(Prim prim, const std::vector<Expr>& operands) const;

  NodeId reduction_;
  NodeId element_;
  NodeId centre_ = no_node;
  std::optional<Kind> kind_;  ///< Of an early sum.
  Prim combiner_;
  DType dtype_;
  int lanes_ = 1;
  Expr total_;
  Expr largest_;               ///< For exponentials.
  Expr count_, pivot_, mean_;  ///< For squares, and the first two for differences.
};

}  // namespace graphc
