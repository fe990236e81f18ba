#include "fusion/stored_constants.h"

namespace graphc {
namespace {

constexpr int64_t most_stored_elements = 256;

void replace_by_literal(Graph& graph, NodeId& use) {
  const Node node = graph.nodes[use];
  if (!is_fusible(node.prim) || !is_static(node.shape)) return;
  const int64_t count = element_count(node.shape).constant();
  if (count > (node.prim == Prim::constant ? most_stored_elements : 0)) return;

  Tensor tensor = Tensor::zeros(node.dtype, Bindings().evaluate(node.shape));
  for (int64_t i = 0; i < count; ++i) {
    if (is_float(node.dtype)) {
      tensor.set_real(i, node.real());
    } else {
      tensor.set_integer(i, node.bits);
    }
  }
  use = static_cast<NodeId>(graph.nodes.size());
  graph.nodes.push_back({Prim::literal,
                         node.dtype,
                         node.shape,
                         {},
                         {},
                         {},
                         static_cast<int64_t>(graph.literals.size()),
                         node.source});
  graph.literals.push_back(std::move(tensor));
  graph.blocks[root_block].nodes.push_back(use);
}

}  // namespace

bool store_small_constants(Graph& graph, const LiveOrder& order) {
  const size_t node_count = graph.nodes.size();
  for (NamedNode& output : graph.outputs) replace_by_literal(graph, output.node);
  for (NamedNode& update : graph.updates) replace_by_literal(graph, update.node);
  for (const NodeId id : order.nodes) {
    if (family_of(graph.nodes[id].prim) != Family::step) continue;
    std::vector<NodeId> operands = graph.nodes[id].operands;
    for (NodeId& operand : operands) replace_by_literal(graph, operand);
    graph.nodes[id].operands = std::move(operands);
    for (const BlockId block : blocks_of(graph, id)) {
      for (NodeId& yield : graph.blocks[block].yields) replace_by_literal(graph, yield);
    }
  }
  return graph.nodes.size() != node_count;
}

}  // namespace graphc
