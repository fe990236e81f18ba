#include "graph/function.h"

#include <unordered_map>

namespace graphc {

Function extract_function(const std::vector<Node>& nodes, const std::vector<NodeId>& members,
                          const std::vector<NodeId>& outputs, std::vector<NodeId>& captured) {
  Function function;
  std::unordered_map<NodeId, NodeId> local;
  const auto append = [&](NodeId original, Node node) {
    function.nodes.push_back(std::move(node));
    return local[original] = static_cast<NodeId>(function.nodes.size() - 1);
  };
  const auto use = [&](NodeId original) {
    if (const auto found = local.find(original); found != local.end()) return found->second;
    const Node& outside = nodes[original];
    captured.push_back(original);
    function.inputs.push_back(append(original, {Prim::input, outside.dtype, outside.shape}));
    return function.inputs.back();
  };

  captured.clear();
  for (const NodeId member : members) {
    Node node = nodes[member];
    for (NodeId& operand : node.operands) operand = use(operand);
    append(member, std::move(node));
  }
  for (const NodeId output : outputs) function.outputs.push_back(use(output));
  return function;
}

}  // namespace graphc
