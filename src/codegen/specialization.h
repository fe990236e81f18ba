#pragma once

#include <map>
#include <vector>

#include "graph/function.h"
#include "shape/constraint.h"

namespace graphc {

/// A key's function under assumptions about its symbols. Each assumption rewrites the dims, so
/// the schedules need not know of it, and leaves a condition for the launch to check.
class Specialization {
public:
  explicit Specialization(Function function) : function_(std::move(function)) {}

  /// Assumes that two unknown dims which meet in a broadcast are equal, rather than one being 1.
  void assume_equal_broadcasts();
  /// Assumes this value for a size. A `select` that only tests it becomes the operand that it
  /// takes.
  void assume_size(Symbol symbol, int64_t value);
  /// Assumes that the innermost dim holds whole vectors. False if that changes nothing.
  bool assume_aligned();
  /// The same for one tensor, and vectors of this many elements.
  bool assume_whole_vectors(NodeId id, int64_t lanes);
  /// Assumes that every position fits in 31 bits. False if one is known not to.
  bool assume_narrow_indices();

  /// Adds `left >= right`, in this function's symbols, unless it is sure to hold.
  void require_at_least(const Dim& left, const Dim& right);

  const Function& function() const { return function_; }
  /// In the key's symbols.
  const std::vector<Constraint>& conditions() const { return conditions_; }
  Dim in_key_symbols(const Dim& dim) const;

private:
  void replace(Symbol symbol, const Dim& replacement);
  void add_condition(Constraint::Kind kind, const Dim& left, const Dim& right);

  Function function_;
  std::vector<Constraint> conditions_;
  /// A symbol here counts vectors of this many elements, where the key's counts elements.
  std::map<Symbol, int64_t> scales_;
};

/// With equal broadcasts assumed.
Specialization usual_case(const Function& function);

/// The largest position, or divisor, that 32-bit index arithmetic takes.
inline constexpr int64_t largest_narrow_index = INT32_MAX;

}  // namespace graphc
