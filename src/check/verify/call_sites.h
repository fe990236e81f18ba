#pragma once

#include <map>
#include <memory>
#include <vector>

#include "plan/plan.h"

namespace graphc {

/// A plan's constraints in order, and those that name each symbol.
struct ConstraintIndex {
  struct Entry {
    const Constraint* constraint = nullptr;
    size_t end_site = 0;  ///< The first call site after the block that checks it.
  };

  std::vector<Entry> entries;
  std::map<Symbol, std::vector<size_t>> entries_of;
};

/// A kernel step, with the constraints that hold whenever it runs.
struct CallSite {
  const Step* step = nullptr;
  std::shared_ptr<const ConstraintIndex> index;
  size_t number = 0;
  size_t entries_before = 0;

  struct Linked {
    std::vector<const Constraint*> constraints;  ///< In the plan's order.
    bool is_complete = true;
  };
  /// The constraints that are linked to `symbols`, however indirectly, but only about the `most`
  /// nearest. Adds their symbols to `symbols`.
  Linked constraints_on(std::vector<Symbol>& symbols, size_t most) const;
};

/// In the order of BuiltPlan::originals. They point into `steps`.
std::vector<CallSite> call_sites(const std::vector<Step>& steps);
inline std::vector<CallSite> call_sites(const Plan& plan) { return call_sites(plan.steps); }

}  // namespace graphc
