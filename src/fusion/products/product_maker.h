#pragma once

#include <vector>

#include "fusion/fusion_options.h"
#include "fusion/graph_editor.h"
#include "graph/product.h"

namespace graphc {

/// An axis of a product's result.
struct ResultAxis {
  Dim extent;
  ProductRole role = ProductRole::batch;
};

/// Whether the node belongs to an op whose products a filter leaves to a library.
inline bool is_filtered_out(const Graph& graph, NodeId id) {
  const int32_t source = graph.nodes[id].source;
  return source >= 0 && graph.ops[source].is_filtered_out;
}

/// `x` with its axes in the order of these three lists, each joined into one.
NodeId as_matrices(GraphEditor& editor, NodeId x, const std::vector<int64_t>& batch,
                   const std::vector<int64_t>& rows, const std::vector<int64_t>& columns);

/// Of each piece of a sum. Together they may reach past its end.
Dim piece_length(const Dim& depth, int64_t pieces);

/// Matrices with `axis` padded with zeros and cut into pieces, which become the outermost part of
/// the batch.
NodeId in_pieces(GraphEditor& editor, NodeId x, size_t axis, const Dim& count, const Dim& length);

Node product_node(NodeId left, NodeId right, DType dtype, const std::vector<ResultAxis>& result,
                  int64_t flags);

/// Adds [B, M, K] times [B, K, N], rounded to the operands' dtype. A long sum with few results is
/// cut into pieces where its sizes are known and that pays.
NodeId add_product(GraphEditor& editor, NodeId left, NodeId right, std::vector<ResultAxis> result,
                   int64_t flags, const FusionOptions& options);

}  // namespace graphc
