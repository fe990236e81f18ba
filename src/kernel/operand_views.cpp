#include "kernel/operand_views.h"

namespace graphc {

std::vector<NodeId> viewed_operands(const Node& node, const std::vector<Node>& nodes) {
  // Every part costs a test for each element that is fetched.
  constexpr size_t most_parts = 4;
  switch (node.prim) {
    case Prim::reshape:
    case Prim::broadcast:
    case Prim::transpose:
    case Prim::slice:
    case Prim::window: return node.operands;
    case Prim::concat:
      return node.operands.size() <= most_parts ? node.operands : std::vector<NodeId>();
    case Prim::insert: {
      const Node& background = nodes[node.operands[0]];
      if (background.prim == Prim::constant && background.bits == 0) return {node.operands[1]};
      return {};
    }
    default: return {};
  }
}

bool is_seen_through_window(NodeId id, const std::vector<Node>& nodes) {
  while (nodes[id].prim != Prim::window) {
    const std::vector<NodeId> viewed = viewed_operands(nodes[id], nodes);
    if (viewed.empty()) return false;
    id = viewed.front();
  }
  return true;
}

}  // namespace graphc
