#include <algorithm>
#include <vector>

#include "codegen/schedules/schedule.h"

namespace graphc {

std::vector<InPlace> find_in_place_writes(const Function& function) {
  const std::vector<Node>& nodes = function.nodes;
  std::vector<int> uses(nodes.size());
  for (const NodeId output : function.outputs) ++uses[output];
  for (const Node& node : nodes) {
    for (const NodeId operand : node.operands) ++uses[operand];
  }
  const auto through_reshapes = [&](NodeId id) {
    while (nodes[id].prim == Prim::reshape && uses[id] == 1) id = nodes[id].operands[0];
    return uses[id] == 1 ? id : no_node;
  };

  std::vector<InPlace> writes;
  for (size_t output = 0; output < function.outputs.size(); ++output) {
    const NodeId id = through_reshapes(function.outputs[output]);
    if (id == no_node || (nodes[id].prim != Prim::insert && nodes[id].prim != Prim::scatter_last))
      continue;
    const Dim changed = element_count(nodes[nodes[id].operands[1]].shape);
    const auto input = std::ranges::find(function.inputs, through_reshapes(nodes[id].operands[0]));
    // Another variant costs compile time.
    if (input == function.inputs.end() ||
        provably_at_least(2 * changed, element_count(nodes[id].shape) + 1)) {
      continue;
    }
    writes.push_back(
        {static_cast<int32_t>(input - function.inputs.begin()), static_cast<int32_t>(output)});
  }
  return writes;
}

}  // namespace graphc
