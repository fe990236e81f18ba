#include "check/verify/call_sites.h"

#include <algorithm>
#include <set>

namespace graphc {
namespace {

std::vector<Symbol> symbols_named_by(const Constraint& constraint) {
  std::vector<Symbol> symbols;
  collect_symbols(constraint.left, symbols);
  collect_symbols(constraint.right, symbols);
  if (constraint.defined) symbols.push_back(*constraint.defined);
  return symbols;
}

void collect_sites(const std::vector<Step>& steps, const std::shared_ptr<ConstraintIndex>& index,
                   std::vector<CallSite>& sites) {
  std::vector<size_t> own_entries;
  for (const Step& step : steps) {
    for (size_t i = 0; step.kind == Step::Kind::check && i < step.constraints.size(); ++i) {
      own_entries.push_back(index->entries.size());
      index->entries.push_back({&step.constraints[i]});
      for (const Symbol symbol : symbols_named_by(step.constraints[i])) {
        index->entries_of[symbol].push_back(own_entries.back());
      }
    }
    if (step.kind == Step::Kind::kernel) {
      sites.push_back({&step, index, sites.size(), index->entries.size()});
    }
    for (const StepBlock& block : step.blocks) collect_sites(block.steps, index, sites);
  }
  for (const size_t entry : own_entries) index->entries[entry].end_site = sites.size();
}

}  // namespace

CallSite::Linked CallSite::constraints_on(std::vector<Symbol>& symbols, size_t most) const {
  Linked linked;
  std::set<Symbol> seen(symbols.begin(), symbols.end());
  std::set<size_t> chosen;
  const auto choose = [&](size_t entry) {
    if (number >= index->entries[entry].end_site || !chosen.insert(entry).second) return;
    for (const Symbol symbol : symbols_named_by(*index->entries[entry].constraint)) {
      if (seen.insert(symbol).second) symbols.push_back(symbol);
    }
  };
  for (size_t next = 0; next < symbols.size(); ++next) {
    const auto found = index->entries_of.find(symbols[next]);
    if (found == index->entries_of.end()) continue;
    const std::vector<size_t>& entries = found->second;
    const auto count = static_cast<size_t>(
        std::lower_bound(entries.begin(), entries.end(), entries_before) - entries.begin());
    // Of too many, those of the program's inputs and those just before the site matter most.
    const size_t taken = chosen.size() < most ? std::min(count, most / 2) : 0;
    linked.is_complete = linked.is_complete && taken == count;
    for (size_t i = 0; i < taken; ++i) choose(entries[i < taken / 2 ? i : count - taken + i]);
  }
  for (const size_t entry : chosen) linked.constraints.push_back(index->entries[entry].constraint);
  return linked;
}

std::vector<CallSite> call_sites(const std::vector<Step>& steps) {
  std::vector<CallSite> sites;
  collect_sites(steps, std::make_shared<ConstraintIndex>(), sites);
  return sites;
}

}  // namespace graphc
