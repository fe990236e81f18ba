// What can be proved about the range of a Dim, and the atoms that rest on such proofs.

#include <algorithm>
#include <bit>

#include "shape/terms.h"
#include "support/digest.h"
#include "support/error.h"

namespace graphc {
namespace {

/// How many atoms one proof may open. Each can split it in two.
constexpr int proof_depth = 3;

bool term_has_index(const Term& term) {
  return std::any_of(term.factors.begin(), term.factors.end(),
                     [](const AtomPointer& factor) { return factor->has_index; });
}

bool factors_nonnegative(const Term& term) {
  return std::all_of(term.factors.begin(), term.factors.end(),
                     [](const AtomPointer& factor) { return factor->nonnegative; });
}

bool plainly_nonnegative(const Dim& dim) {
  return dim.constant() >= 0 &&
         std::all_of(dim.terms().begin(), dim.terms().end(), [](const Term& term) {
           return term.coefficient > 0 && factors_nonnegative(term);
         });
}

bool prove_nonnegative(const Dim& dim, int depth);

/// Proves `rest + scale * atom >= 0` by putting the atom's own bounds in its place.
bool prove_by_opening(const Dim& rest, int64_t scale, const Atom& atom, int depth) {
  const auto holds_with = [&](const Dim& stand_in) {
    return prove_nonnegative(rest + stand_in * scale, depth);
  };
  switch (atom.kind) {
    case Atom::Kind::min:
    case Atom::Kind::max:
      return (atom.kind == Atom::Kind::min) == (scale < 0)
                 ? holds_with(atom.left) || holds_with(atom.right)
                 : holds_with(atom.left) && holds_with(atom.right);
    case Atom::Kind::mod:
      return scale < 0 && atom.right.is_constant() && atom.right.constant() > 0 &&
             holds_with(atom.right - 1);
    case Atom::Kind::floor_div: {
      if (!atom.right.is_constant() || atom.right.constant() <= 0) return false;
      // divisor * atom lies in (left - divisor, left], and an integer above -1 is not negative.
      const Dim slack = atom.right - 1;
      const Dim least = scale < 0 ? atom.left : atom.left - slack;
      return prove_nonnegative(rest * atom.right + least * scale + slack, depth);
    }
    default: return false;
  }
}

bool prove_nonnegative(const Dim& dim, int depth) {
  if (plainly_nonnegative(dim)) return true;
  if (depth == 0 || dim.terms().size() > 6) return false;
  for (const Term& term : dim.terms()) {
    if (term.factors.size() == 1 && term.factors[0]->kind != Atom::Kind::symbol &&
        prove_by_opening(dim - to_dim(term), term.coefficient, *term.factors[0], depth - 1)) {
      return true;
    }
  }
  return false;
}

bool is_nonnegative(const Atom& atom) {
  switch (atom.kind) {
    case Atom::Kind::symbol: return atom.symbol.kind != Symbol::Kind::value;
    case Atom::Kind::mod: return provably_nonnegative(atom.right);
    case Atom::Kind::max:
      return provably_nonnegative(atom.left) || provably_nonnegative(atom.right);
    case Atom::Kind::next_power_of_two: return true;
    default: return provably_nonnegative(atom.left) && provably_nonnegative(atom.right);
  }
}

std::optional<Dim> upper_bound_of(const Atom& atom) {
  if (!atom.nonnegative || has_index(atom.right)) return std::nullopt;
  if (atom.kind == Atom::Kind::symbol) return atom.left - 1;
  if (atom.kind == Atom::Kind::mod) return atom.right - 1;
  if (atom.kind != Atom::Kind::floor_div) return std::nullopt;
  const std::optional<Dim> dividend = upper_bound_over_indices(atom.left);
  if (!dividend) return std::nullopt;
  // A dividend that stops short of a multiple of the divisor, by up to one vector, stays below it.
  const int64_t shortfall = std::max<int64_t>(1, -dividend->constant());
  if (const auto count = exact_quotient(*dividend + shortfall, atom.right)) return *count - 1;
  return floor_div(*dividend, atom.right);
}

Dim extreme(Atom::Kind kind, const Dim& a, const Dim& b) {
  const bool wants_larger = kind == Atom::Kind::max;
  if (provably_at_least(a, b)) return wants_larger ? a : b;
  if (provably_at_least(b, a)) return wants_larger ? b : a;
  return a < b ? make_atom(kind, a, b) : make_atom(kind, b, a);
}

}  // namespace

Dim make_atom(Atom::Kind kind, const Dim& left, const Dim& right, Symbol symbol) {
  auto atom = std::make_shared<Atom>(Atom{kind, symbol, left, right});
  if (kind == Atom::Kind::symbol) {
    atom->hash = hash_combine(static_cast<uint64_t>(symbol.kind), symbol.id);
    atom->has_index = symbol.kind == Symbol::Kind::index;
  } else {
    atom->hash = hash_combine(hash_combine(static_cast<uint64_t>(kind), left.hash()), right.hash());
    atom->complexity = checked_add(checked_add(left.complexity(), right.complexity()), 1);
    atom->has_index = has_index(left) || has_index(right);
  }
  atom->nonnegative = is_nonnegative(*atom);
  if (atom->has_index) atom->upper_bound = upper_bound_of(*atom);
  return to_dim(AtomPointer(std::move(atom)));
}

bool has_index(const Dim& dim) {
  return std::any_of(dim.terms().begin(), dim.terms().end(), term_has_index);
}

std::optional<Dim> upper_bound_over_indices(const Dim& dim) {
  Dim bound = dim.constant();
  for (const Term& term : dim.terms()) {
    if (!term_has_index(term)) {
      bound = bound + to_dim(term);
      continue;
    }
    if (!factors_nonnegative(term)) return std::nullopt;
    if (term.coefficient < 0) continue;
    Dim product = term.coefficient;
    for (const AtomPointer& factor : term.factors) {
      if (factor->has_index && !factor->upper_bound) return std::nullopt;
      product = product * (factor->has_index ? *factor->upper_bound : to_dim(factor));
    }
    bound = bound + product;
  }
  return bound;
}

bool provably_nonnegative(const Dim& dim) {
  if (dim.is_constant() || plainly_nonnegative(dim)) return dim.constant() >= 0;
  try {
    if (!has_index(dim)) return prove_nonnegative(dim, proof_depth);
    const std::optional<Dim> most_negative = upper_bound_over_indices(-dim);
    return most_negative && prove_nonnegative(-*most_negative, proof_depth);
  } catch (const InputError&) {
    return false;  // The proof overflowed, which says nothing against the expression itself.
  }
}

bool provably_at_least(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return a.constant() >= b.constant();
  int64_t difference = 0;
  return !__builtin_sub_overflow(a.constant(), b.constant(), &difference) &&
         provably_nonnegative(a - b);
}

Dim min(const Dim& a, const Dim& b) { return extreme(Atom::Kind::min, a, b); }

Dim max(const Dim& a, const Dim& b) { return extreme(Atom::Kind::max, a, b); }

Dim next_power_of_two(const Dim& a) {
  if (!a.is_constant()) return make_atom(Atom::Kind::next_power_of_two, a, 0);
  if (a.constant() <= 1) return 1;
  return checked_multiply(
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(a.constant() - 1))), 2);
}

}  // namespace graphc
