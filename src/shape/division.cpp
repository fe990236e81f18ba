// Division and remainder, simplified with what is known of ranges. Every reshape in a kernel
// passes through here, so this is what keeps index arithmetic short.

#include <algorithm>
#include <iterator>
#include <numeric>

#include "shape/terms.h"
#include "support/error.h"

namespace graphc {
namespace {

/// dividend = quotient * divisor + rest
struct Division {
  Dim quotient;
  Dim rest;
};

/// Takes out the terms that a positive monomial divides.
Division take_multiples(const Dim& dividend, const Term& divisor) {
  std::vector<Term> multiples;
  std::vector<Term> others;
  int64_t whole = 0;
  int64_t left_over = dividend.constant();
  if (divisor.factors.empty()) {
    whole = floor_quotient(left_over, divisor.coefficient);
    left_over = floor_modulus(left_over, divisor.coefficient);
  }
  for (const Term& term : dividend.terms()) {
    std::optional<Term> quotient = divide_monomials(term, divisor);
    if (!quotient) {
      others.push_back(term);
    } else if (quotient->factors.empty()) {
      whole = quotient->coefficient;
    } else {
      multiples.push_back(std::move(*quotient));
    }
  }
  return {{whole, std::move(multiples)}, {left_over, std::move(others)}};
}

bool provably_below(const Dim& value, const Dim& limit) {
  return provably_nonnegative(value) && provably_at_least(limit - 1, value);
}

Term common_divisor(const Term& a, const Term& b) {
  Term common{std::gcd(floor_modulus(a.coefficient, b.coefficient), b.coefficient), {}};
  std::set_intersection(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
                        std::back_inserter(common.factors),
                        [](const auto& x, const auto& y) { return compare_atoms(x, y) < 0; });
  return common;
}

/// dividend = factor * coarse + fine, with 0 <= fine < factor and divisor = factor * divisor_rest.
struct Factoring {
  Dim factor, coarse, fine, divisor_rest;
};

std::optional<Factoring> factor_out(const Dim& dividend, const Term& divisor) {
  for (const Term& term : dividend.terms()) {
    const Term common = common_divisor(term, divisor);
    if (common.coefficient == 1 && common.factors.empty()) continue;
    const Dim factor = to_dim(common);
    Division parts = take_multiples(dividend, common);
    if (provably_below(parts.rest, factor)) {
      return Factoring{factor, std::move(parts.quotient), std::move(parts.rest),
                       to_dim(*divide_monomials(divisor, common))};
    }
  }
  return std::nullopt;
}

/// The divisor as a monomial that cannot be negative.
std::optional<Term> simple_divisor(const Dim& divisor) {
  return provably_nonnegative(divisor) ? as_monomial(divisor) : std::nullopt;
}

/// Kernels divide unsigned numbers, so a split must not turn an index negative.
Division split_dividend(const Dim& dividend, const Term& divisor) {
  Division parts = take_multiples(dividend, divisor);
  if (has_index(parts.rest) && !provably_nonnegative(parts.rest)) return {0, dividend};
  return parts;
}

Dim divide_rest(const Dim& rest, const Dim& b, const Term& divisor) {
  if (provably_below(rest, b)) return 0;
  if (const auto parts = factor_out(rest, divisor)) {
    return floor_div(parts->coarse, parts->divisor_rest);
  }
  const Dim varying = rest - rest.constant();
  if (const Atom* inner = as_atom(varying); inner != nullptr) {
    // With a symbolic inner divisor this is wrong where that is 0, but then no index exists.
    const bool positive = simple_divisor(inner->right) &&
                          (inner->has_index || (inner->right.is_constant() && b.is_constant()));
    if (positive && inner->kind == Atom::Kind::floor_div) {
      return floor_div(inner->left + inner->right * rest.constant(), inner->right * b);
    }
    if (positive && inner->kind == Atom::Kind::mod && rest.constant() == 0) {
      if (const auto count = exact_quotient(inner->right, b)) {
        return mod(floor_div(inner->left, b), *count);
      }
    }
  }
  return make_atom(Atom::Kind::floor_div, rest, b);
}

/// One step of rejoin_divisions, for the remainder that is factor `position` of `term`.
std::optional<Dim> rejoin_at(const Dim& dim, const Term& term, size_t position) {
  const Atom& low = *term.factors[position];
  const Dim scale = without_factor(term, position);
  const Dim high_scale = scale * low.right;
  const Dim high = floor_div(low.left, low.right);
  const Dim others = dim - to_dim(term);

  const Dim without_high = others - high_scale * high;
  if (without_high.terms().size() + high.terms().size() == others.terms().size()) {
    return without_high + scale * low.left;
  }
  for (const Term& other : others.terms()) {
    for (size_t i = 0; i < other.factors.size(); ++i) {
      const Atom& middle = *other.factors[i];
      if (middle.kind == Atom::Kind::mod && middle.left == high &&
          without_factor(other, i) == high_scale) {
        return others - to_dim(other) + scale * mod(low.left, low.right * middle.right);
      }
    }
  }
  return std::nullopt;
}

std::optional<Dim> rejoin_once(const Dim& dim) {
  if (dim.terms().size() < 2) return std::nullopt;
  for (const Term& term : dim.terms()) {
    for (size_t i = 0; i < term.factors.size(); ++i) {
      if (term.factors[i]->kind != Atom::Kind::mod) continue;
      auto joined = rejoin_at(dim, term, i);
      if (joined && joined->complexity() < dim.complexity()) return joined;
    }
  }
  return std::nullopt;
}

}  // namespace

int64_t floor_quotient(int64_t a, int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return checked_multiply(a, -1);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

int64_t floor_modulus(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return 0;
  const int64_t remainder = a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

Dim floor_div(const Dim& a, const Dim& b) {
  if (b == 1) return a;
  if (b == 0) return 0;
  if (a.is_constant() && b.is_constant()) return floor_quotient(a.constant(), b.constant());
  if (b.is_constant() && b.constant() < 0) return floor_div(-a, -b);
  const std::optional<Term> divisor = simple_divisor(b);
  if (!divisor) {
    const std::optional<Dim> exact = exact_quotient(a, b);
    return exact ? *exact : make_atom(Atom::Kind::floor_div, a, b);
  }
  const Division parts = split_dividend(a, *divisor);
  return parts.rest == 0 ? parts.quotient : parts.quotient + divide_rest(parts.rest, b, *divisor);
}

Dim ceil_div(const Dim& a, const Dim& b) { return floor_div(a + b - 1, b); }

Dim mod(const Dim& a, const Dim& b) {
  if (b == 1 || b == 0) return 0;
  if (a.is_constant() && b.is_constant()) return floor_modulus(a.constant(), b.constant());
  const std::optional<Term> divisor = simple_divisor(b);
  if (!divisor) return exact_quotient(a, b) ? Dim(0) : make_atom(Atom::Kind::mod, a, b);

  Dim rest = split_dividend(a, *divisor).rest;
  if (rest == 0 || provably_below(rest, b)) return rest;
  if (const auto parts = factor_out(rest, *divisor)) {
    return parts->factor * mod(parts->coarse, parts->divisor_rest) + parts->fine;
  }
  if (const Atom* inner = as_atom(rest); inner != nullptr && inner->kind == Atom::Kind::mod &&
                                         (inner->has_index || inner->right.is_constant()) &&
                                         exact_quotient(inner->right, b)) {
    return mod(inner->left, b);
  }
  return make_atom(Atom::Kind::mod, rest, b);
}

Dim rejoin_divisions(Dim dim) {
  while (auto joined = rejoin_once(dim)) dim = std::move(*joined);
  return dim;
}

}  // namespace graphc
