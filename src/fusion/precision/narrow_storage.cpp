#include "fusion/precision/narrow_storage.h"

#include <algorithm>
#include <set>
#include <utility>

#include "fusion/precision/half_safety.h"
#include "graph/product.h"
#include "kernel/anchor.h"

namespace graphc {
namespace {

/// Whether its kernel can compute one more step from it.
bool takes_epilogue(const Node& node, const std::vector<Node>& nodes) {
  if (node.prim == Prim::product) return !has_flag(node, ProductFlag::partial);
  return !is_anchor(node, nodes);
}

NodeId append(Graph& graph, Node node) {
  graph.nodes.push_back(std::move(node));
  return static_cast<NodeId>(graph.nodes.size() - 1);
}

/// Makes the unit give a 16-bit value in place of `output`, which becomes a cast of that value.
void narrow_output(Graph& graph, Unit& unit, NodeId output, DType half) {
  const Node original = graph.nodes[output];
  const auto view = [&](Prim prim, DType dtype, Shape shape, NodeId operand) {
    return Node{prim, dtype, std::move(shape), {operand}, {}, {}, 0, original.source};
  };
  const NodeId wide = append(graph, original);
  const NodeId narrow = append(graph, view(Prim::cast, half, original.shape, wide));
  // The unit may already round it for a product. That tensor becomes another name for this one.
  std::erase_if(unit.outputs, [&](NodeId other) {
    Node& twin = graph.nodes[other];
    if (twin.prim != Prim::cast || twin.dtype != half ||
        storage_of(graph, twin.operands[0]) != output) {
      return false;
    }
    twin = view(Prim::reshape, half, twin.shape, narrow);
    return true;
  });
  graph.nodes[output] = view(Prim::cast, original.dtype, original.shape, narrow);
  std::ranges::replace(unit.outputs, output, narrow);
  unit.members.insert(std::ranges::find(unit.members, output), {wide, narrow});
}

/// Adds the casts that widen what the unit reads, and drops the members that nothing needs.
void mend_members(const Graph& graph, Unit& unit, const std::set<NodeId>& narrowed) {
  std::set<NodeId> needed(unit.outputs.begin(), unit.outputs.end());
  std::vector<NodeId> members;
  for (size_t i = unit.members.size(); i-- > 0;) {
    const NodeId id = unit.members[i];
    if (needed.erase(id) == 0) continue;
    members.push_back(id);
    needed.insert(graph.nodes[id].operands.begin(), graph.nodes[id].operands.end());
  }
  std::ranges::copy_if(needed, std::back_inserter(members),
                       [&](NodeId id) { return narrowed.contains(id); });
  unit.members.assign(members.rbegin(), members.rend());
}

}  // namespace

void narrow_stored_values(FusedGraph& fused, const LiveOrder& order, const FusionOptions& options) {
  const std::optional<DType> half = half_type_of(options.precision);
  if (!half) return;
  Graph& graph = fused.graph;
  const std::vector<bool> may_narrow = find_half_safety(graph, order, options).may_be_stored_narrow;
  std::vector<Unit*> kernels;
  for (std::vector<Unit>& units : fused.units) {
    for (Unit& unit : units) {
      if (unit.kind == Unit::Kind::kernel) kernels.push_back(&unit);
    }
  }
  std::set<NodeId> narrowed;
  for (Unit* unit : kernels) {
    for (const NodeId output : std::vector<NodeId>(unit->outputs)) {
      if (!may_narrow[output] || !takes_epilogue(graph.nodes[output], graph.nodes)) continue;
      narrow_output(graph, *unit, output, *half);
      narrowed.insert(output);
    }
  }
  for (Unit* unit : kernels) mend_members(graph, *unit, narrowed);
}

}  // namespace graphc
