#pragma once

#include <optional>
#include <vector>

#include "check/verify/call_sites.h"
#include "kernel/key.h"
#include "runtime/seeded.h"

namespace graphc {

/// What is wanted of a call site's sizes, beyond the plan's constraints.
struct SizeGoal {
  enum class Style : uint8_t {
    awkward,   ///< Odd, unequal and above 1, where the executor would choose the variant.
    at_limit,  ///< The same, but as large as one of the variant's conditions allows.
    tiny,      ///< A handful of elements, with dims of 1.
  };

  Style style = Style::awkward;
  int64_t elements = 1;              ///< About how many the largest tensor should have.
  const Variant* variant = nullptr;  ///< If given, its conditions must hold.
  bool spans_tiles = false;          ///< Each dim of a product should be longer than a tile.
};

struct SiteSizes {
  Bindings plan_symbols;
  Bindings key_symbols;
  std::vector<int64_t> key_values;  ///< In the order of symbols_of(key).
};

/// Finds values for a call site's symbols by local search, since constraints such as
/// `2*floordiv(S0 + 1, 4) == floordiv(S0 + 1, 2)` are beyond solving directly.
class SizeSearch {
public:
  /// `function` is what the site computes. `in_key_symbols` says whose symbols it uses, the key's
  /// or the plan's. Plan symbols that `fixed` binds keep their values.
  struct Problem {
    const CallSite& site;
    const Key& key;
    const std::vector<Variant>& variants;
    const Function& function;
    bool in_key_symbols = false;
    Bindings fixed;
    /// Heeding all of a long program's constraints at every site would take quadratic time.
    size_t most_constraints = SIZE_MAX;
  };

  SizeSearch(const Problem& problem, uint64_t seed);

  /// Nothing if it found no sizes at which the site can run and the variant's conditions hold.
  std::optional<SiteSizes> find(const SizeGoal& goal);

  /// False if the sizes may break a distant constraint of the program.
  bool heeds_every_constraint() const { return heeds_every_constraint_; }

private:
  using Point = std::vector<int64_t>;  ///< A value for each of `free_`.

  struct Rating {
    Point point;
    double cost = 0;
    const Constraint* broken = nullptr;
    int64_t gap = 0;  ///< How far the sides of `broken` are apart.
    SiteSizes sizes;
  };

  void select_constraints();
  Rating rate(const Point& point, const SizeGoal& goal) const;
  double rate_valid(const SiteSizes& sizes, const SizeGoal& goal) const;
  std::vector<size_t> suspects(const Constraint* broken) const;
  int64_t propose(const Point& point, size_t position);
  Point mutate(const Rating& rating);
  Rating repair(Rating rating, const Point& before, const SizeGoal& goal) const;

  Problem problem_;
  std::vector<Symbol> key_symbols_;
  std::vector<const Constraint*> constraints_;
  bool heeds_every_constraint_ = true;
  std::vector<Symbol> free_;
  std::vector<int64_t> landmarks_;  ///< The constants in constraints and conditions.
  /// How many more constraints the current find() may test, which bounds its time.
  mutable int64_t effort_left_ = 0;
  Point latest_;
  Random random_;
};

}  // namespace graphc
