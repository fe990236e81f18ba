#include "codegen/schedules/schedule.h"

#include <algorithm>

#include "kernel/axis_split.h"
#include "kernel/size_estimate.h"
#include "kernel/target.h"

namespace graphc {

std::vector<NodeId> nodes_behind(const Function& function, const std::vector<size_t>& outputs) {
  std::vector<bool> needed(function.nodes.size());
  for (const size_t output : outputs) needed[function.outputs[output]] = true;
  std::vector<NodeId> nodes;
  for (size_t id = needed.size(); id-- > 0;) {
    if (!needed[id]) continue;
    nodes.push_back(static_cast<NodeId>(id));
    for (const NodeId operand : function.nodes[id].operands) needed[operand] = true;
  }
  std::reverse(nodes.begin(), nodes.end());
  return nodes;
}

std::vector<NodeId> nodes_read_in_place(const Function& function,
                                        const std::vector<NodeId>& roots) {
  std::vector<bool> in_place(function.nodes.size());
  for (const NodeId root : roots) in_place[root] = true;
  std::vector<NodeId> nodes;
  for (size_t id = in_place.size(); id-- > 0;) {
    if (!in_place[id]) continue;
    nodes.push_back(static_cast<NodeId>(id));
    const Node& node = function.nodes[id];
    for (size_t k = 0; k < node.operands.size(); ++k) {
      const bool repeats_nothing =
          node.prim == Prim::broadcast && function.nodes[node.operands[k]].shape == node.shape;
      if (reads_in_place(node, k) || repeats_nothing) in_place[node.operands[k]] = true;
    }
  }
  return nodes;
}

int natural_lanes(const Function& function, const std::vector<size_t>& outputs) {
  std::vector<const Node*> operands;
  for (const size_t output : outputs) operands.push_back(&function.nodes[function.outputs[output]]);
  for (const NodeId id : nodes_behind(function, outputs)) {
    if (function.nodes[id].prim == Prim::input) operands.push_back(&function.nodes[id]);
  }
  double largest = 0;
  for (const Node* operand : operands) largest = std::max(largest, estimated_bytes(*operand));
  int widest = 1;
  for (const Node* operand : operands) {
    if (8 * estimated_bytes(*operand) >= largest)
      widest = std::max(widest, dtype_size(operand->dtype));
  }
  return GpuTarget::widest_access_bytes / widest;
}

}  // namespace graphc
