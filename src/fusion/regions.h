#pragma once

#include <vector>

#include "fusion/live_order.h"

namespace graphc {

/// Where each node is computed. A block that is compiled is one region. In a block that the
/// reference evaluator runs, each stretch of primitives between two steps is one.
struct Regions {
  std::vector<int32_t> of_node;
  std::vector<bool> interpreted;  ///< By region.

  bool is_interpreted(NodeId node) const {
    return of_node[node] >= 0 && interpreted[of_node[node]];
  }
};

/// The blocks of ops that were left out are interpreted; with `interpret_all`, every block is.
Regions find_regions(const Graph& graph, bool interpret_all);

}  // namespace graphc
