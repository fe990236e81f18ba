#include "planner/gathered_bytes.h"

#include <vector>

namespace graphc {

std::optional<Dim> bytes_with_gathers(const Function& function) {
  const std::vector<Node>& nodes = function.nodes;
  // By node: how many of its elements are gathered, unless something reads it whole.
  std::vector<Dim> gathered(nodes.size());
  std::vector<bool> is_read_whole(nodes.size());
  Dim bytes;
  for (const NodeId output : function.outputs) {
    is_read_whole[output] = true;
    if (nodes[output].prim != Prim::fault) bytes = bytes + nodes[output].byte_count();
  }
  for (size_t id = nodes.size(); id-- > 0;) {
    const Node& node = nodes[id];
    const bool reads_one_for_one = node.prim == Prim::reshape || node.prim == Prim::transpose ||
                                   node.prim == Prim::slice ||
                                   family_of(node.prim) == Family::elementwise;
    for (size_t k = 0; k < node.operands.size(); ++k) {
      const NodeId operand = node.operands[k];
      if (node.prim == Prim::gather && k == 0) {
        gathered[operand] = gathered[operand] + element_count(node.shape);
      } else if (reads_one_for_one && !is_read_whole[id]) {
        gathered[operand] = gathered[operand] + gathered[id];
      } else {
        is_read_whole[operand] = true;
      }
    }
  }

  bool saves = false;
  for (const NodeId input : function.inputs) {
    const Dim whole = element_count(nodes[input].shape);
    const Dim read = is_read_whole[input] ? whole : min(whole, gathered[input]);
    saves = saves || read != whole;
    bytes = bytes + read * dtype_size(nodes[input].dtype);
  }
  return saves ? std::optional(bytes) : std::nullopt;
}

}  // namespace graphc
