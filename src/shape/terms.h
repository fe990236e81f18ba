#pragma once

#include "shape/dim.h"

// What the files of this layer share about the inside of a Dim.
namespace graphc {

int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);
int64_t floor_quotient(int64_t a, int64_t b);
int64_t floor_modulus(int64_t a, int64_t b);

std::strong_ordering compare_atoms(const AtomPointer& a, const AtomPointer& b);

/// The atom as it stands, with no simplification.
Dim make_atom(Atom::Kind kind, const Dim& left, const Dim& right, Symbol symbol = {});
Dim to_dim(const Term& term);
Dim to_dim(const AtomPointer& atom);
/// `term` with its factor number `position` taken out.
Dim without_factor(const Term& term, size_t position);
/// The atom that `dim` is, if it is nothing more.
const Atom* as_atom(const Dim& dim);

/// `dim` as one term, which has no factors if it is a constant.
std::optional<Term> as_monomial(const Dim& dim);
std::optional<Term> divide_monomials(const Term& a, const Term& b);

bool has_index(const Dim& dim);
bool provably_nonnegative(const Dim& dim);
/// A bound that holds for all values of the index symbols and has none of them.
std::optional<Dim> upper_bound_over_indices(const Dim& dim);

/// Joins the pieces of a split index again: `m * floordiv(x, m) + mod(x, m)` becomes `x`.
Dim rejoin_divisions(Dim dim);

}  // namespace graphc
