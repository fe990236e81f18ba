#include <algorithm>

#include "shape/terms.h"

namespace graphc {
namespace {

Dim apply(Atom::Kind kind, const Dim& left, const Dim& right) {
  switch (kind) {
    case Atom::Kind::floor_div: return floor_div(left, right);
    case Atom::Kind::mod: return mod(left, right);
    case Atom::Kind::min: return min(left, right);
    case Atom::Kind::max: return max(left, right);
    default: return next_power_of_two(left);
  }
}

}  // namespace

Dim substitute(const Dim& dim, const std::function<std::optional<Dim>(Symbol)>& replacement) {
  Dim sum = dim.constant();
  for (const Term& term : dim.terms()) {
    Dim product = term.coefficient;
    for (const AtomPointer& atom : term.factors) {
      if (atom->kind == Atom::Kind::symbol) {
        const std::optional<Dim> replaced = replacement(atom->symbol);
        product = product * (replaced ? *replaced : to_dim(atom));
      } else {
        product = product * apply(atom->kind, substitute(atom->left, replacement),
                                  substitute(atom->right, replacement));
      }
    }
    sum = sum + product;
  }
  return sum;
}

int64_t evaluate(const Dim& dim, const std::function<int64_t(Symbol)>& value_of) {
  return substitute(dim, [&](Symbol symbol) { return Dim(value_of(symbol)); }).constant();
}

void collect_symbols(const Dim& dim, std::vector<Symbol>& symbols) {
  for (const Term& term : dim.terms()) {
    for (const AtomPointer& atom : term.factors) {
      if (atom->kind != Atom::Kind::symbol) {
        collect_symbols(atom->left, symbols);
        collect_symbols(atom->right, symbols);
      } else if (std::find(symbols.begin(), symbols.end(), atom->symbol) == symbols.end()) {
        symbols.push_back(atom->symbol);
      }
    }
  }
}

}  // namespace graphc
