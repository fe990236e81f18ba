#pragma once

#include <map>
#include <set>
#include <vector>

#include "shape/constraint.h"

namespace graphc {

/// Hands out the constraints of one block as soon as their symbols are bound, so that each is
/// checked before any step relies on it. One whose symbols only dead code binds is never due.
class ConstraintQueue {
public:
  /// `bound` holds the symbols known so far, and is shared with the queues of other blocks.
  ConstraintQueue(const std::vector<Constraint>& constraints, std::set<Symbol>& bound);

  void bind(Symbol symbol);
  /// The constraints that have become due, each after those that define its symbols.
  std::vector<Constraint> take_due();

private:
  const std::vector<Constraint>& constraints_;
  std::set<Symbol>& bound_;
  std::vector<size_t> missing_;  ///< By constraint, how many symbols it waits for.
  std::map<Symbol, std::vector<size_t>> waiting_;
  std::set<size_t> due_;
};

}  // namespace graphc
