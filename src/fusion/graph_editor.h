#pragma once

#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "fusion/live_order.h"

namespace graphc {

/// Nodes with equal identities give the same tensor.
using NodeIdentity = std::tuple<Prim, DType, std::vector<NodeId>, Shape, std::vector<int64_t>,
                                std::vector<Dim>, int64_t>;
NodeIdentity identity_of(const Node& node);

/// Adds nodes to a finished graph, for a rewrite. It states no constraints, so each request must
/// follow from those that the graph has. It drops what changes nothing and shares equal nodes.
class GraphEditor {
public:
  GraphEditor(Graph& graph, const LiveOrder& order) : graph_(graph), order_(order) {}

  /// New nodes go into this node's block, and count as part of its op.
  void work_at(NodeId id);

  const std::vector<Node>& nodes() const { return graph_.nodes; }
  /// A copy, since adding a node may move the others.
  Node node(NodeId id) const { return graph_.nodes[id]; }
  Shape shape(NodeId id) const { return graph_.nodes[id].shape; }
  DType dtype(NodeId id) const { return graph_.nodes[id].dtype; }

  NodeId add(Node node);
  /// Makes `id` another name for `value`, which has as many elements.
  void replace(NodeId id, NodeId value);

  /// `dtype` is a float.
  NodeId constant(DType dtype, double value, Shape shape);
  /// In int64.
  NodeId size(const Dim& value, Shape shape);
  /// An elementwise primitive other than a cast. The operands have one shape.
  NodeId apply(Prim prim, std::vector<NodeId> operands);
  NodeId reduce(Prim prim, NodeId x, int64_t axis);
  NodeId cast(NodeId x, DType dtype);
  NodeId copy(NodeId x);
  NodeId reshape(NodeId x, Shape shape);
  NodeId broadcast(NodeId x, Shape shape);
  NodeId transpose(NodeId x, std::vector<int64_t> permutation);
  NodeId slice(NodeId x, size_t axis, const Dim& start, const Dim& count, int64_t step = 1);
  NodeId window(NodeId x, size_t axis, const Dim& count, const Dim& size, int64_t stride,
                int64_t dilation);
  /// On `axis`, zeros of `extent`, with element i of `x` at `start + i * step`. It must fit.
  NodeId pad(NodeId x, size_t axis, const Dim& start, const Dim& extent, int64_t step = 1);

private:
  Graph& graph_;
  const LiveOrder& order_;
  BlockId block_ = root_block;
  int32_t source_ = -1;
  std::map<std::pair<BlockId, NodeIdentity>, NodeId> added_;
};

/// By node: the node that uses it, if exactly one does and just once; otherwise negative.
std::vector<NodeId> find_sole_users(const Graph& graph, const LiveOrder& order);

}  // namespace graphc
