#include "kernel/faults.h"

#include <algorithm>

#include "support/error.h"

namespace graphc {
namespace {

std::optional<Dim> uniform_extent(const Node& extent) {
  if (extent.prim == Prim::constant) return Dim(extent.bits);
  return extent.prim == Prim::size ? std::optional(extent.dims[0]) : std::nullopt;
}

}  // namespace

std::vector<NodeId> add_faults(Function& function) {
  std::vector<Node>& nodes = function.nodes;
  std::vector<NodeId> checks;
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    const auto is_twin = [&](NodeId other) { return nodes[other].operands == nodes[id].operands; };
    if (nodes[id].prim != Prim::check_index || std::ranges::any_of(checks, is_twin)) continue;
    checks.push_back(id);
    function.outputs.push_back(static_cast<NodeId>(nodes.size()));
    nodes.push_back({Prim::fault, DType::i32, {1}, nodes[id].operands});
  }
  return checks;
}

Function without_faults(Function function) {
  std::vector<Node>& nodes = function.nodes;
  while (function.outputs.size() > 1 && nodes.back().prim == Prim::fault &&
         function.outputs.back() + 1 == std::ssize(nodes)) {
    function.outputs.pop_back();
    for (Node& node : nodes) {
      if (node.prim == Prim::check_index && node.operands == nodes.back().operands) {
        node.bits = std::ssize(function.outputs);
      }
    }
    nodes.pop_back();
  }
  return function;
}

std::optional<Dim> extent_checked_by(const Node& check, const std::vector<Node>& nodes) {
  return uniform_extent(nodes[check.operands[1]]);
}

Dim extent_in_graph(const Node& check, const Function& function,
                    const std::vector<NodeId>& captured, const std::vector<Node>& graph_nodes) {
  const auto input = std::ranges::find(function.inputs, check.operands[1]);
  const std::optional<Dim> extent =
      input == function.inputs.end()
          ? extent_checked_by(check, function.nodes)
          : uniform_extent(graph_nodes[captured[input - function.inputs.begin()]]);
  if (!extent) throw InternalError("an index is checked against neither a constant nor a size");
  return *extent;
}

}  // namespace graphc
