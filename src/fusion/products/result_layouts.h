#pragma once

#include <vector>

#include "fusion/products/product_maker.h"

namespace graphc {

/// Lets a product write the transposed result that is all that anyone reads of it.
class ResultLayouts {
public:
  ResultLayouts(const Graph& graph, const LiveOrder& order, const FusionOptions& options)
      : graph_(graph),
        order_(order),
        options_(options),
        sole_user_(find_sole_users(graph, order)) {}

  /// Rearranges `result`, the axes of the matmul, and returns the node that it then stands for.
  NodeId absorb_transposes(NodeId matmul, std::vector<ResultAxis>& result) const;

private:
  const Graph& graph_;
  const LiveOrder& order_;
  const FusionOptions& options_;
  std::vector<NodeId> sole_user_;
};

}  // namespace graphc
