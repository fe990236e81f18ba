#include "fusion/layout/layout_regions.h"

#include <numeric>

namespace graphc {

bool suits_any_layout(Prim prim) {
  switch (prim) {
    case Prim::copy: return false;
    case Prim::reshape:
    case Prim::broadcast:
    case Prim::transpose:
    case Prim::slice:
    case Prim::insert:
    case Prim::concat:
    case Prim::window:
    case Prim::gather: return true;
    default: return family_of(prim) == Family::elementwise || family_of(prim) == Family::reduction;
  }
}

std::vector<bool> find_channels_last_regions(const Graph& graph, const LiveOrder& order,
                                             const std::vector<bool>& convolutions) {
  std::vector<NodeId> parent(graph.nodes.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto region_of = [&](NodeId id) {
    while (parent[id] != id) id = parent[id] = parent[parent[id]];
    return id;
  };
  // Constants and weights are shared by layers that have nothing else in common.
  std::vector<bool> follows_convolution(graph.nodes.size());
  std::vector<NodeId> wanted;
  for (const NodeId id : order.nodes) {
    const Node& node = graph.nodes[id];
    if (convolutions[id]) wanted.push_back(node.operands[0]);
    if (node.prim == Prim::result) follows_convolution[id] = convolutions[node.operands[0]];
    if (!suits_any_layout(node.prim)) continue;
    if (node.prim == Prim::transpose && !node.ints.empty() && node.ints.back() == 1) {
      wanted.push_back(id);
    }
    for (const NodeId operand : node.operands) {
      if (!follows_convolution[operand]) continue;
      follows_convolution[id] = true;
      const NodeId own = region_of(id);
      parent[own] = region_of(operand);
    }
  }
  std::vector<bool> is_wanted(graph.nodes.size());
  for (const NodeId id : wanted) is_wanted[region_of(id)] = true;
  for (NodeId id = 0; id < std::ssize(parent); ++id) is_wanted[id] = is_wanted[region_of(id)];
  return is_wanted;
}

}  // namespace graphc
