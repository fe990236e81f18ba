#pragma once

#include "graph/values.h"

// Checking, sorting and scattering, built from the primitives. All indices here are int64.
namespace graphc {

/// The indices. The run fails if one that is used lies outside [0, extent).
Value checked_index(Value indices, const Dim& extent);
/// The same, after counting negative ones from the end.
Value checked_index_from_either_end(Value indices, const Dim& extent);

/// Integers that order as `x` does. NaN is the greatest.
Value as_ordered_integers(Value x);
/// For each of `values` [rows, M], how many of its row of `sorted` [rows, N] are less, in int32.
Value count_less(Value sorted, Value values);

/// For each row of [rows, N], the positions of its first `count` elements in sorted order. Equal
/// elements keep their order, and NaN is the greatest.
Value sorted_positions(Value rows, const Dim& count, bool descending);

/// Where the items of a scatter go. One serves any number of scatters.
class ScatterTargets {
public:
  /// `indices` is [A, N], or [1, N] if they are the same for every a. Each must lie in
  /// [0, extent], where `extent` itself drops the item.
  ScatterTargets(Value indices, const Dim& extent);

  /// `initial` [A, extent, C], in which each layer has taken in the `items` [A, N, C] that go to
  /// it, in their order. All but scatter_last widen 16-bit floats.
  Value scatter(Prim prim, Value initial, Value items) const;
  /// How many items go to each layer: int32 [A or 1, extent, 1].
  Value counts() const;

private:
  Value order_;  ///< The items' positions, by target.
  Value ends_;
};

}  // namespace graphc
