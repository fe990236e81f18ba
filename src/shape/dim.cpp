#include "shape/dim.h"

#include <algorithm>
#include <iterator>

#include "shape/terms.h"
#include "support/digest.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Far above any real shape, and low enough that a hostile product ends quickly.
constexpr size_t max_terms = 4096;
constexpr size_t max_degree = 256;

bool atom_less(const AtomPointer& a, const AtomPointer& b) { return compare_atoms(a, b) < 0; }

/// Highest degree first. Multiplying keeps this order, as polynomial division needs.
std::strong_ordering compare_factors(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return b.factors.size() <=> a.factors.size();
  return std::lexicographical_compare_three_way(a.factors.begin(), a.factors.end(),
                                                b.factors.begin(), b.factors.end(), compare_atoms);
}

/// a + scale * b
Dim add_scaled(const Dim& a, const Dim& b, int64_t scale) {
  const int64_t constant = checked_add(a.constant(), checked_multiply(b.constant(), scale));
  if (a.is_constant() && b.is_constant()) return constant;
  std::vector<Term> terms;
  terms.reserve(a.terms().size() + b.terms().size());
  auto next = a.terms().begin();
  const auto end = a.terms().end();
  for (const Term& term : b.terms()) {
    while (next != end && compare_factors(*next, term) < 0) terms.push_back(*next++);
    int64_t coefficient = checked_multiply(term.coefficient, scale);
    if (next != end && compare_factors(*next, term) == 0) {
      coefficient = checked_add(coefficient, (next++)->coefficient);
    }
    if (coefficient != 0) terms.push_back({coefficient, term.factors});
  }
  terms.insert(terms.end(), next, end);
  return {constant, std::move(terms)};
}

/// `dim` times a term that has factors.
Dim multiply_by_term(const Dim& dim, const Term& term) {
  std::vector<Term> terms;
  terms.reserve(dim.terms().size() + 1);
  for (const Term& own : dim.terms()) {
    Term product{checked_multiply(own.coefficient, term.coefficient), {}};
    product.factors.reserve(own.factors.size() + term.factors.size());
    std::merge(own.factors.begin(), own.factors.end(), term.factors.begin(), term.factors.end(),
               std::back_inserter(product.factors), atom_less);
    if (product.factors.size() > max_degree) throw InputError("a size is too complicated");
    terms.push_back(std::move(product));
  }
  if (dim.constant() != 0) {
    terms.push_back({checked_multiply(dim.constant(), term.coefficient), term.factors});
  }
  return {0, std::move(terms)};
}

Term leading_term(const Dim& dim) {
  return dim.is_constant() ? Term{dim.constant(), {}} : dim.terms().front();
}

}  // namespace

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw InputError("a size does not fit in 64 bits");
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw InputError("a size does not fit in 64 bits");
  return product;
}

std::strong_ordering compare_atoms(const AtomPointer& a, const AtomPointer& b) {
  if (a == b) return std::strong_ordering::equal;
  if (a->kind != b->kind) return a->kind <=> b->kind;
  if (a->kind == Atom::Kind::symbol) return a->symbol <=> b->symbol;
  if (a->hash != b->hash) return a->hash <=> b->hash;
  if (const auto order = a->left <=> b->left; order != 0) return order;
  return a->right <=> b->right;
}

Dim::Dim(int64_t constant, std::vector<Term> terms) : constant_(constant) {
  if (terms.size() > max_terms) throw InputError("a size is too complicated");
  if (!terms.empty()) terms_ = std::make_shared<const std::vector<Term>>(std::move(terms));
}

Dim Dim::of(Symbol symbol) { return make_atom(Atom::Kind::symbol, 0, 0, symbol); }

Dim Dim::index(int32_t id, const Dim& extent) {
  if (extent == 1) return 0;
  return make_atom(Atom::Kind::symbol, extent, 0, {Symbol::Kind::index, id});
}

const std::vector<Term>& Dim::terms() const {
  static const std::vector<Term> none;
  return terms_ ? *terms_ : none;
}

std::optional<Symbol> Dim::as_symbol() const {
  const Atom* atom = as_atom(*this);
  if (atom == nullptr || atom->kind != Atom::Kind::symbol) return std::nullopt;
  return atom->symbol;
}

uint64_t Dim::hash() const {
  uint64_t hash = hash_combine(0, constant_);
  for (const Term& term : terms()) {
    hash = hash_combine(hash, term.coefficient);
    for (const AtomPointer& factor : term.factors) hash = hash_combine(hash, factor->hash);
  }
  return hash;
}

int64_t Dim::complexity() const {
  int64_t total = 0;
  for (const Term& term : terms()) {
    for (const AtomPointer& factor : term.factors) total = checked_add(total, factor->complexity);
  }
  return total;
}

std::strong_ordering operator<=>(const Dim& a, const Dim& b) {
  if (a.constant_ != b.constant_ || a.terms_ == b.terms_) return a.constant_ <=> b.constant_;
  return std::lexicographical_compare_three_way(
      a.terms().begin(), a.terms().end(), b.terms().begin(), b.terms().end(),
      [](const Term& x, const Term& y) {
        return x.coefficient != y.coefficient ? x.coefficient <=> y.coefficient
                                              : compare_factors(x, y);
      });
}

bool operator==(const Dim& a, const Dim& b) { return (a <=> b) == 0; }

Dim operator+(const Dim& a, const Dim& b) {
  if (a == 0) return b;
  return b == 0 ? a : add_scaled(a, b, 1);
}

Dim operator-(const Dim& a, const Dim& b) { return b == 0 ? a : add_scaled(a, b, -1); }

Dim operator-(const Dim& a) { return add_scaled(0, a, -1); }

Dim operator*(const Dim& a, const Dim& b) {
  if (a == 1) return b;
  if (b == 1) return a;
  if (a.is_constant()) return add_scaled(0, b, a.constant());
  Dim product = b.constant() == 0 ? Dim(0) : add_scaled(0, a, b.constant());
  for (const Term& term : b.terms()) product = product + multiply_by_term(a, term);
  return product;
}

Dim to_dim(const Term& term) {
  if (term.factors.empty() || term.coefficient == 0) return term.coefficient;
  return {0, {term}};
}

Dim to_dim(const AtomPointer& atom) { return to_dim(Term{1, {atom}}); }

Dim without_factor(const Term& term, size_t position) {
  Term rest = term;
  rest.factors.erase(rest.factors.begin() + static_cast<ptrdiff_t>(position));
  return to_dim(rest);
}

const Atom* as_atom(const Dim& dim) {
  if (dim.constant() != 0 || dim.terms().size() != 1) return nullptr;
  const Term& term = dim.terms()[0];
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0].get() : nullptr;
}

std::optional<Term> as_monomial(const Dim& dim) {
  if (dim.is_constant() || (dim.constant() == 0 && dim.terms().size() == 1)) {
    return leading_term(dim);
  }
  return std::nullopt;
}

std::optional<Term> divide_monomials(const Term& a, const Term& b) {
  if (b.coefficient == 0 || floor_modulus(a.coefficient, b.coefficient) != 0 ||
      !std::includes(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
                     atom_less)) {
    return std::nullopt;
  }
  Term quotient{floor_quotient(a.coefficient, b.coefficient), {}};
  std::set_difference(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
                      std::back_inserter(quotient.factors), atom_less);
  return quotient;
}

std::optional<Dim> exact_quotient(const Dim& a, const Dim& b) {
  if (b == 0) return std::nullopt;
  if (b == 1) return a;
  if (a == b) return Dim(1);
  const Term divisor = leading_term(b);
  Dim quotient;
  for (Dim rest = a; rest != 0;) {
    const std::optional<Term> step = divide_monomials(leading_term(rest), divisor);
    if (!step) return std::nullopt;
    const Dim piece = to_dim(*step);
    quotient = quotient + piece;
    rest = rest - piece * b;
  }
  return quotient;
}

}  // namespace graphc
