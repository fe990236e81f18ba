#include "kernel/key_symbols.h"

#include <algorithm>
#include <map>

namespace graphc {
namespace {

/// Gives dims names in terms of a growing list of factors; factor k is the symbol numbered k.
class Factoring {
public:
  void learn_extent(const Dim& dim) {
    auto [product, rest] = divide_out(dim);
    if (!rest.is_constant() && !provably_at_least(rest, 0)) {
      product = 1;
      rest = dim;
    }
    const bool is_count = rest.is_constant() && rest.constant() > 0;
    names_[dim] = is_count             ? product * rest
                  : rest.is_constant() ? add_factor(Symbol::Kind::size, dim)
                                       : product * add_factor(Symbol::Kind::size, rest);
  }

  /// A start or a value, which may be negative. Call this after all extents are known.
  void learn_number(const Dim& dim) {
    if (names_.contains(dim)) return;
    // The last index of an axis is the usual start of a reversal.
    for (const int64_t shift : {dim.constant(), int64_t{0}, int64_t{-1}}) {
      const auto [product, rest] = divide_out(dim - shift);
      if (rest.is_constant() && rest.constant() > 0) {
        names_[dim] = product * rest + shift;
        return;
      }
    }
    names_[dim] = add_factor(Symbol::Kind::value, dim);
  }

  const Dim& name_of(const Dim& dim) const { return names_.at(dim); }
  const Dim& meaning_of(Symbol symbol) const { return factors_[symbol.id].meaning; }

private:
  struct Factor {
    Symbol symbol;
    Dim meaning;
  };

  std::pair<Dim, Dim> divide_out(Dim rest) const {
    Dim product = 1;
    for (const Factor& factor : factors_) {
      while (factor.symbol.kind == Symbol::Kind::size && !rest.is_constant()) {
        const std::optional<Dim> quotient = exact_quotient(rest, factor.meaning);
        if (!quotient) break;
        rest = *quotient;
        product = product * Dim::of(factor.symbol);
      }
    }
    return {product, rest};
  }

  Dim add_factor(Symbol::Kind kind, const Dim& meaning) {
    factors_.push_back({{kind, static_cast<int32_t>(factors_.size())}, meaning});
    return Dim::of(factors_.back().symbol);
  }

  std::vector<Factor> factors_;
  std::map<Dim, Dim> names_;
};

/// The distinct symbolic extents, with factors ahead of their products.
std::vector<Dim> symbolic_extents(const Function& function) {
  std::vector<Dim> extents;
  for (const Node& node : function.nodes) {
    for (const Dim& dim : node.shape) {
      if (!dim.is_constant() && std::find(extents.begin(), extents.end(), dim) == extents.end()) {
        extents.push_back(dim);
      }
    }
  }
  const auto rank = [](const Dim& dim) {
    const Term& leading = dim.terms().front();
    return std::pair(leading.factors.size(), std::abs(static_cast<double>(leading.coefficient)));
  };
  std::stable_sort(extents.begin(), extents.end(),
                   [&](const Dim& a, const Dim& b) { return rank(a) < rank(b); });
  return extents;
}

}  // namespace

std::vector<Dim> localize_symbols(Function& function) {
  Factoring factoring;
  for (const Dim& extent : symbolic_extents(function)) factoring.learn_extent(extent);
  for (const Node& node : function.nodes) {
    for (const Dim& dim : node.dims) {
      if (!dim.is_constant()) factoring.learn_number(dim);
    }
  }

  std::vector<Symbol> in_order_of_use;
  std::map<Dim, Dim> rewritten;
  const auto renumber = [&](Symbol symbol) {
    const auto position = std::find(in_order_of_use.begin(), in_order_of_use.end(), symbol);
    return Dim::of({symbol.kind, static_cast<int32_t>(position - in_order_of_use.begin())});
  };
  for (Node& node : function.nodes) {
    for (auto* dims : {&node.shape, &node.dims}) {
      for (Dim& dim : *dims) {
        if (dim.is_constant()) continue;
        const auto [entry, is_new] = rewritten.try_emplace(dim);
        if (is_new) {
          collect_symbols(factoring.name_of(dim), in_order_of_use);
          entry->second = substitute(factoring.name_of(dim), renumber);
        }
        dim = entry->second;
      }
    }
  }

  std::vector<Dim> meanings;
  for (const Symbol symbol : in_order_of_use) meanings.push_back(factoring.meaning_of(symbol));
  return meanings;
}

bool is_product_of_sizes(const Dim& dim) {
  if (dim.is_constant()) return dim.constant() >= 0;
  const Term& term = dim.terms().front();
  return dim.constant() == 0 && dim.terms().size() == 1 && term.coefficient > 0 &&
         std::all_of(term.factors.begin(), term.factors.end(), [](const AtomPointer& factor) {
           return factor->kind == Atom::Kind::symbol && factor->symbol.kind == Symbol::Kind::size;
         });
}

}  // namespace graphc
