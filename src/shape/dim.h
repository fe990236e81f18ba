#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// An integer that is known only at run time.
struct Symbol {
  enum class Kind : uint8_t {
    size,   ///< `S0`: a tensor's extent, never negative.
    value,  ///< `V0`: any integer, such as an element read from a tensor.
    index,  ///< `i0`: a loop variable of a kernel, from 0 up to its extent.
  };

  Kind kind = Kind::size;
  int32_t id = 0;

  std::string name() const;
  auto operator<=>(const Symbol&) const = default;
};

struct Term;

/// A symbolic integer: a constant plus a sum of terms, kept in one canonical form, so `==` means
/// "provably equal". Arithmetic is exact, and throws InputError where int64 would overflow.
class Dim {
public:
  Dim() = default;
  Dim(int64_t constant) : constant_(constant) {}
  Dim(int constant) : constant_(constant) {}
  /// `terms` must be in canonical order, with no repeats and no zero coefficient.
  Dim(int64_t constant, std::vector<Term> terms);

  static Dim of(Symbol symbol);
  /// A loop variable that simplification may assume to lie in [0, extent).
  static Dim index(int32_t id, const Dim& extent);

  bool is_constant() const { return terms_ == nullptr; }
  /// The constant part, which is the whole value if is_constant().
  int64_t constant() const { return constant_; }
  const std::vector<Term>& terms() const;
  /// The symbol that this is, if it is nothing more.
  std::optional<Symbol> as_symbol() const;

  uint64_t hash() const;
  /// The number of atoms that printing it would show.
  int64_t complexity() const;

  friend std::strong_ordering operator<=>(const Dim& a, const Dim& b);
  friend bool operator==(const Dim& a, const Dim& b);

private:
  int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

/// A factor that polynomial arithmetic cannot open.
struct Atom {
  enum class Kind : uint8_t { symbol, floor_div, mod, min, max, next_power_of_two };

  Kind kind = Kind::symbol;
  Symbol symbol;
  Dim left;  ///< For an index symbol, its extent.
  Dim right;

  // Derived from the above by make_atom.
  uint64_t hash = 0;
  int64_t complexity = 1;
  bool has_index = false;
  bool nonnegative = false;
  std::optional<Dim> upper_bound;  ///< Free of index symbols; kept only for atoms that have some.
};
using AtomPointer = std::shared_ptr<const Atom>;

struct Term {
  int64_t coefficient = 1;
  std::vector<AtomPointer> factors;  ///< Sorted; a power repeats its factor.
};

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator-(const Dim& a);
Dim operator*(const Dim& a, const Dim& b);

/// Rounds towards minus infinity, as Python does. A divisor that is 0 at run time gives 0.
Dim floor_div(const Dim& a, const Dim& b);
/// For a positive divisor.
Dim ceil_div(const Dim& a, const Dim& b);
/// Has the sign of the divisor, as in Python.
Dim mod(const Dim& a, const Dim& b);
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);
/// The least power of two that is at least `a`.
Dim next_power_of_two(const Dim& a);

/// The quotient, if `b` divides `a` as polynomials.
std::optional<Dim> exact_quotient(const Dim& a, const Dim& b);

/// True only if `a >= b` whatever the symbols are. False means "not proved".
bool provably_at_least(const Dim& a, const Dim& b);

/// Rebuilds `dim` with each symbol replaced by what `replacement` gives, if it gives anything.
Dim substitute(const Dim& dim, const std::function<std::optional<Dim>(Symbol)>& replacement);
int64_t evaluate(const Dim& dim, const std::function<int64_t(Symbol)>& value_of);
/// Appends the symbols of `dim` that `symbols` lacks, in the order of printing.
void collect_symbols(const Dim& dim, std::vector<Symbol>& symbols);

/// Such as "2*S0 + floordiv(S1 + 1, 2) - 1". The other functions are mod, min, max and pow2.
std::string to_string(const Dim& dim);
/// The inverse of to_string. Throws InputError.
Dim parse_dim(std::string_view text);

}  // namespace graphc
