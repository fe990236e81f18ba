#include "planner/moved_bytes.h"

#include <algorithm>
#include <set>

#include "graph/product.h"

namespace graphc {
namespace {

/// A slice with a step is not among these, as it touches the memory between its elements too.
bool takes_part_of_operand(const Node& node) {
  return node.prim == Prim::gather ||
         (node.prim == Prim::slice && std::ranges::count(node.ints, 1) == std::ssize(node.ints));
}

/// By node: 1 at the sizes at which the kernel needs it, and otherwise 0.
std::vector<Dim> find_when_needed(const Function& function) {
  std::vector<Dim> when(function.nodes.size());
  for (const NodeId output : function.outputs) when[output] = 1;
  for (size_t id = when.size(); id-- > 0;) {
    const Node& node = function.nodes[id];
    if (const auto split = optional_split_of(node))
      when[id] = gives_pieces(node) ? split->is_split : 1 - split->is_split;
    for (const NodeId operand : node.operands) {
      if (when[id] != 0 && when[operand] != 1) when[operand] = when[id];
    }
  }
  return when;
}

}  // namespace

std::optional<Dim> moved_bytes(const Function& function) {
  const std::vector<Node>& nodes = function.nodes;
  // By node: how many of its elements are gathered or sliced, unless something reads it whole.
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
      if (reads_one_for_one && !is_read_whole[id]) {
        gathered[operand] = gathered[operand] + gathered[id];
      } else if (k == 0 && takes_part_of_operand(node)) {
        gathered[operand] = gathered[operand] + element_count(node.shape);
      } else {
        is_read_whole[operand] = true;
      }
    }
  }

  const std::vector<Dim> when_needed = find_when_needed(function);
  bool saves = false;
  for (const NodeId input : function.inputs) {
    const Dim whole = element_count(nodes[input].shape);
    const Dim read =
        when_needed[input] * (is_read_whole[input] ? whole : min(whole, gathered[input]));
    saves = saves || read != whole;
    bytes = bytes + read * dtype_size(nodes[input].dtype);
  }
  return saves ? std::optional(bytes) : std::nullopt;
}

std::optional<Dim> split_bytes(const std::vector<NodeId>& members, const std::vector<Node>& nodes) {
  // An optional split adds the launch that gives the pieces, and any other the one that reads them.
  std::set<NodeId> pieces;
  for (const NodeId id : members) {
    if (gives_pieces(nodes[id]) && optional_split_of(nodes[id])) pieces.insert(id);
    for (const NodeId operand : nodes[id].operands) {
      if (gives_pieces(nodes[operand]) && !optional_split_of(nodes[operand]))
        pieces.insert(operand);
    }
  }
  if (pieces.empty()) return std::nullopt;
  Dim bytes;
  for (const NodeId id : pieces) bytes = bytes + nodes[id].byte_count();
  return bytes;
}

}  // namespace graphc
