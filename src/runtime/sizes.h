#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "shape/constraint.h"

namespace graphc {

/// The values of symbols, like Bindings, but quick enough to evaluate a whole plan on every call.
class Sizes {
public:
  void bind(Symbol symbol, int64_t value);
  bool has(Symbol symbol) const {
    return slot_of(symbol) < values_.size() && values_[slot_of(symbol)] != unbound;
  }
  bool has_all(const Shape& shape) const;

  // These throw InputError if a symbol has no value, or if the result is too large.
  int64_t value_of(Symbol symbol) const {
    if (!has(symbol)) throw_unbound(symbol);
    return values_[slot_of(symbol)];
  }
  int64_t evaluate(const Dim& dim) const { return dim.is_constant() ? dim.constant() : sum(dim); }
  std::vector<int64_t> evaluate(const Shape& shape) const;
  /// Also refuses a negative dim.
  int64_t element_count(const Shape& shape) const;

  /// As graphc::satisfy.
  bool satisfy(const Constraint& constraint);

  /// For messages, and for the evaluator.
  const Bindings& bindings();

private:
  static constexpr int64_t unbound = std::numeric_limits<int64_t>::min();
  static constexpr size_t kinds = 3;

  static size_t slot_of(Symbol symbol) {
    return static_cast<uint32_t>(symbol.id) * kinds + static_cast<size_t>(symbol.kind);
  }
  [[noreturn]] static void throw_unbound(Symbol symbol);
  int64_t sum(const Dim& dim) const;
  int64_t apply(const Atom& atom) const;

  std::vector<int64_t> values_;
  std::optional<Bindings> mirror_;  ///< Kept up to date once it has been asked for.
};

}  // namespace graphc
