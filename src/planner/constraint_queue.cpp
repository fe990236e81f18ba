#include "planner/constraint_queue.h"

namespace graphc {

ConstraintQueue::ConstraintQueue(const std::vector<Constraint>& constraints,
                                 std::set<Symbol>& bound)
    : constraints_(constraints), bound_(bound), missing_(constraints.size()) {
  for (size_t i = 0; i < constraints.size(); ++i) {
    std::vector<Symbol> symbols;
    collect_symbols(constraints[i].left, symbols);
    collect_symbols(constraints[i].right, symbols);
    for (const Symbol symbol : symbols) {
      if (bound.contains(symbol)) continue;
      waiting_[symbol].push_back(i);
      ++missing_[i];
    }
    if (missing_[i] == 0) due_.insert(i);
  }
}

void ConstraintQueue::bind(Symbol symbol) {
  bound_.insert(symbol);
  const auto waiters = waiting_.extract(symbol);
  if (waiters.empty()) return;
  for (const size_t i : waiters.mapped()) {
    if (--missing_[i] == 0) due_.insert(i);
  }
}

std::vector<Constraint> ConstraintQueue::take_due() {
  std::vector<Constraint> taken;
  while (!due_.empty()) {
    taken.push_back(constraints_[due_.extract(due_.begin()).value()]);
    if (taken.back().defined) bind(*taken.back().defined);
  }
  return taken;
}

}  // namespace graphc
