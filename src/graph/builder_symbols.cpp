#include <algorithm>

#include "graph/builder_state.h"
#include "support/error.h"
#include "support/sort_unique.h"

namespace graphc {
namespace {

/// Dims with more atoms than this get a name of their own.
constexpr int64_t longest_dim = 24;
/// How many covered dims a broadcast's symbol remembers; forgetting costs only another symbol.
constexpr size_t covered_dims_kept = 16;

}  // namespace

Symbol Builder::new_symbol_in(Symbol::Kind kind, BlockId block) {
  const Symbol symbol{kind, static_cast<int32_t>(state_->block_of_symbol.size())};
  state_->block_of_symbol.push_back(block);
  state_->journal.emplace_back([this, symbol] {
    state_->block_of_symbol.pop_back();
    state_->covered_dims.erase(symbol);
    graph_.binders.erase(symbol);
  });
  return symbol;
}

Dim Builder::new_symbol() { return Dim::of(new_symbol_in(Symbol::Kind::size, root_block)); }

Shape Builder::bind_fresh_dims(const ResultType& type, NodeId binder) {
  Shape shape;
  for (const std::optional<Dim>& dim : type.dims) {
    if (dim && is_visible(*dim)) {
      shape.push_back(*dim);
      continue;
    }
    const Symbol symbol = new_symbol_in(Symbol::Kind::size, state_->current_block());
    graph_.binders[symbol] = {binder};
    shape.push_back(Dim::of(symbol));
  }
  return shape;
}

bool Builder::is_visible(const Dim& dim) const {
  std::vector<Symbol> symbols;
  collect_symbols(dim, symbols);
  return std::all_of(symbols.begin(), symbols.end(), [&](Symbol symbol) {
    return static_cast<size_t>(symbol.id) < state_->block_of_symbol.size() &&
           state_->is_open[state_->block_of_symbol[symbol.id]];
  });
}

void Builder::add_constraint(Constraint constraint) {
  State::Relation relation{constraint.kind, constraint.left, constraint.right};
  if (state_->find_relation(relation) != nullptr) return;
  if (constraint.origin.empty() && source_ >= 0 && source_ < std::ssize(graph_.ops)) {
    const OpRecord& op = graph_.ops[source_];
    constraint.origin = op.layer_path.empty() ? op.name : op.name + " in " + op.layer_path;
  }
  const BlockId block = state_->current_block();
  const auto known = state_->relations.emplace(std::move(relation),
                                               State::KnownRelation{block, constraint.defined});
  graph_.blocks[block].constraints.push_back(std::move(constraint));
  state_->journal.emplace_back([this, known, block] {
    state_->relations.erase(known);
    graph_.blocks[block].constraints.pop_back();
  });
}

Dim Builder::define_symbol(Constraint::Kind kind, const Dim& left, const Dim& right) {
  if (const auto* known = state_->find_relation({kind, left, right})) {
    return Dim::of(*known->defined);
  }
  const bool is_size = kind == Constraint::Kind::broadcast || provably_at_least(left, 0);
  const Symbol symbol =
      new_symbol_in(is_size ? Symbol::Kind::size : Symbol::Kind::value, state_->current_block());
  add_constraint({kind, left, right, symbol});

  std::vector<Symbol> used;
  collect_symbols(left, used);
  collect_symbols(right, used);
  std::vector<NodeId> binders;
  for (const Symbol each : used) {
    if (const auto found = graph_.binders.find(each); found != graph_.binders.end()) {
      binders.insert(binders.end(), found->second.begin(), found->second.end());
    }
  }
  sort_unique(binders);
  if (!binders.empty()) graph_.binders[symbol] = std::move(binders);
  return Dim::of(symbol);
}

Dim Builder::require_equal(const Dim& a, const Dim& b) {
  if (a == b) return a;
  if ((a - b).is_constant()) {
    throw InputError("the sizes {} and {} must be equal", to_string(a), to_string(b));
  }
  add_constraint({Constraint::Kind::equal, a, b});
  return b.complexity() < a.complexity() ? b : a;
}

void Builder::require_at_least(const Dim& a, const Dim& b) {
  if (provably_at_least(a, b)) return;
  if ((a - b).is_constant()) {
    throw InputError("the size {} must be at least {}", to_string(a), to_string(b));
  }
  add_constraint({Constraint::Kind::at_least, a, b});
}

Dim Builder::broadcast_dim(const Dim& a, const Dim& b) {
  const auto covered_by = [&](const Dim& dim) {
    const std::optional<Symbol> symbol = dim.as_symbol();
    const auto found = symbol ? state_->covered_dims.find(*symbol) : state_->covered_dims.end();
    return found != state_->covered_dims.end() ? found->second : std::vector<Dim>();
  };
  const auto covers = [&](const Dim& larger, const Dim& smaller) {
    if (smaller == larger || smaller == 1) return true;
    const std::vector<Dim> covered = covered_by(larger);
    return std::find(covered.begin(), covered.end(), smaller) != covered.end();
  };
  if (covers(a, b)) return a;
  if (covers(b, a)) return b;
  if (a.is_constant() && b.is_constant()) {
    throw InputError("the sizes {} and {} do not broadcast", to_string(a), to_string(b));
  }

  const Dim result = define_symbol(Constraint::Kind::broadcast, std::min(a, b), std::max(a, b));
  if (a.is_constant() || b.is_constant()) return a.is_constant() ? a : b;
  std::vector<Dim> covered = {a, b};
  for (const Dim& side : {a, b}) {
    for (const Dim& dim : covered_by(side)) covered.push_back(dim);
  }
  covered.resize(std::min(covered.size(), covered_dims_kept));
  state_->covered_dims[*result.as_symbol()] = std::move(covered);
  return result;
}

Dim Builder::shorten(const Dim& dim) {
  return dim.complexity() <= longest_dim ? dim : define_symbol(Constraint::Kind::define, dim, 0);
}

}  // namespace graphc
