#pragma once

#include <optional>

#include "graph/function.h"

namespace graphc {

/// What a causal mask does to one row of scores.
struct CausalBound {
  /// From this key on, every score is provably -inf. It is in terms of the row's indices.
  Dim first_hidden;
  /// The comparison that says so, if the scores depend on it in just one way, and its result for
  /// the keys before that one.
  NodeId test = no_node;
  bool result_before = false;
};

/// For scores of [B, M, keys].
std::optional<CausalBound> find_causal_bound(const Function& function, NodeId scores,
                                             const Dim& batch, const Dim& row);

}  // namespace graphc
