#include "fusion/precision/exact_values.h"

#include "graph/product.h"

namespace graphc {
namespace {

bool takes_index_or_angle(const Node& node) {
  if (node.prim == Prim::cast) return node.dtype == DType::i32 || node.dtype == DType::i64;
  return node.prim == Prim::sin || node.prim == Prim::cos || node.prim == Prim::tan;
}

bool passes_elements_on(const Node& node, const std::vector<Node>& nodes) {
  const Family family = family_of(node.prim);
  return node.prim == Prim::result || adds_up_pieces(node, nodes) ||
         (is_float(node.dtype) && (family == Family::elementwise || family == Family::movement));
}

}  // namespace

std::vector<bool> find_exact_values(const Graph& graph, const LiveOrder& order) {
  std::vector<bool> is_exact(graph.nodes.size(), true);
  for (const NodeId id : returned_nodes(graph)) is_exact[id] = false;
  for (const Block& block : graph.blocks) {
    for (const NodeId id : block.yields) is_exact[id] = false;
  }
  for (size_t i = order.nodes.size(); i-- > 0;) {
    const NodeId id = order.nodes[i];
    const Node& node = graph.nodes[id];
    if (takes_index_or_angle(node) || (is_exact[id] && passes_elements_on(node, graph.nodes)))
      continue;
    for (const NodeId operand : node.operands) is_exact[operand] = false;
  }
  return is_exact;
}

}  // namespace graphc
