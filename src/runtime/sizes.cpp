#include "runtime/sizes.h"

#include <algorithm>

#include "shape/terms.h"
#include "support/error.h"
#include "tensor/limits.h"
#include "tensor/tensor.h"

namespace graphc {
namespace {

// The compiler numbers symbols from 0, so only a damaged plan comes near this.
constexpr int32_t most_symbols = 1 << 22;

}  // namespace

void Sizes::bind(Symbol symbol, int64_t value) {
  if (value == unbound) throw InputError("a size does not fit in 64 bits");
  if (slot_of(symbol) >= values_.size()) {
    if (symbol.id < 0 || symbol.id >= most_symbols) {
      throw InputError("the symbol {} has too large a number", symbol.name());
    }
    values_.resize(slot_of(symbol) + 1, unbound);
  }
  values_[slot_of(symbol)] = value;
  if (mirror_) mirror_->bind(symbol, value);
}

bool Sizes::has_all(const Shape& shape) const {
  const auto has_symbols = [&](const AtomPointer& atom) {
    return atom->kind == Atom::Kind::symbol ? has(atom->symbol)
                                            : has_all({atom->left, atom->right});
  };
  return std::ranges::all_of(shape, [&](const Dim& dim) {
    return dim.is_constant() || std::ranges::all_of(dim.terms(), [&](const Term& term) {
             return std::ranges::all_of(term.factors, has_symbols);
           });
  });
}

void Sizes::throw_unbound(Symbol symbol) {
  throw InputError("the symbol {} has no value", symbol.name());
}

int64_t Sizes::sum(const Dim& dim) const {
  int64_t total = dim.constant();
  bool overflows = false;
  for (const Term& term : dim.terms()) {
    int64_t product = term.coefficient;
    for (const AtomPointer& atom : term.factors) {
      const int64_t factor =
          atom->kind == Atom::Kind::symbol ? value_of(atom->symbol) : apply(*atom);
      overflows |= __builtin_mul_overflow(product, factor, &product);
    }
    overflows |= __builtin_add_overflow(total, product, &total);
  }
  if (overflows) throw InputError("a size does not fit in 64 bits");
  return total;
}

int64_t Sizes::apply(const Atom& atom) const {
  const int64_t left = evaluate(atom.left);
  const int64_t right = evaluate(atom.right);
  switch (atom.kind) {
    case Atom::Kind::floor_div: return floor_quotient(left, right);
    case Atom::Kind::mod: return floor_modulus(left, right);
    case Atom::Kind::min: return std::min(left, right);
    case Atom::Kind::max: return std::max(left, right);
    case Atom::Kind::next_power_of_two: return next_power_of_two(left).constant();
    case Atom::Kind::symbol: break;
  }
  return value_of(atom.symbol);
}

std::vector<int64_t> Sizes::evaluate(const Shape& shape) const {
  std::vector<int64_t> dims;
  dims.reserve(shape.size());
  for (const Dim& dim : shape) dims.push_back(evaluate(dim));
  return dims;
}

int64_t Sizes::element_count(const Shape& shape) const {
  int64_t positive = 1;
  bool is_empty = false;
  for (const Dim& dim : shape) {
    const int64_t extent = evaluate(dim);
    if (extent < 0) throw InputError("a tensor cannot be {}", format_dims(evaluate(shape)));
    is_empty = is_empty || extent == 0;
    if (__builtin_mul_overflow(positive, std::max<int64_t>(extent, 1), &positive) ||
        positive > max_elements) {
      check_shape_limits(evaluate(shape));
    }
  }
  return is_empty ? 0 : positive;
}

bool Sizes::satisfy(const Constraint& constraint) {
  const int64_t left = evaluate(constraint.left);
  const int64_t right = evaluate(constraint.right);
  if (constraint.kind == Constraint::Kind::equal) return left == right;
  if (constraint.kind == Constraint::Kind::at_least) return left >= right;

  const bool is_broadcast = constraint.kind == Constraint::Kind::broadcast;
  if (is_broadcast && left != right && left != 1 && right != 1) return false;
  const int64_t value = is_broadcast && left == 1 ? right : left;
  if (!constraint.defined || (constraint.defined->kind == Symbol::Kind::size && value < 0)) {
    return false;
  }
  bind(*constraint.defined, value);
  return true;
}

const Bindings& Sizes::bindings() {
  if (mirror_) return *mirror_;
  Bindings& all = mirror_.emplace();
  for (size_t slot = 0; slot < values_.size(); ++slot) {
    if (values_[slot] == unbound) continue;
    all.bind({static_cast<Symbol::Kind>(slot % kinds), static_cast<int32_t>(slot / kinds)},
             values_[slot]);
  }
  return all;
}

}  // namespace graphc
