#include "fusion/live_order.h"

#include <algorithm>

namespace graphc {
namespace {

bool has_results(Prim prim) {
  return prim == Prim::call || prim == Prim::branch || prim == Prim::loop;
}

bool has_effects(const Graph& graph, NodeId id);

std::vector<NodeId> steps_with_effects(const Graph& graph, BlockId block) {
  std::vector<NodeId> steps;
  for (const NodeId id : graph.blocks[block].nodes) {
    if (has_effects(graph, id)) steps.push_back(id);
  }
  return steps;
}

bool has_effects(const Graph& graph, NodeId id) {
  if (!has_results(graph.nodes[id].prim)) return false;
  const Call& call = graph.call_of(id);
  return call.has_effects ||
         std::any_of(call.blocks.begin(), call.blocks.end(),
                     [&](BlockId block) { return !steps_with_effects(graph, block).empty(); });
}

void append(std::vector<NodeId>& to, const std::vector<NodeId>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::vector<NodeId> dependencies_of(const Graph& graph, NodeId id) {
  std::vector<NodeId> needed = graph.nodes[id].operands;
  append(needed, binders_of(graph, id));
  for (const BlockId block : blocks_of(graph, id)) {
    append(needed, graph.blocks[block].yields);
    append(needed, steps_with_effects(graph, block));
  }
  return needed;
}

}  // namespace

LiveOrder order_live_nodes(Graph& graph) {
  LiveOrder order;
  order.position.assign(graph.nodes.size(), -1);
  order.block_of.assign(graph.nodes.size(), -1);
  for (size_t block = 0; block < graph.blocks.size(); ++block) {
    for (const NodeId id : graph.blocks[block].nodes) {
      order.block_of[id] = static_cast<BlockId>(block);
    }
  }

  struct Visit {
    NodeId node;
    std::vector<NodeId> needed;
    size_t next = 0;
  };
  std::vector<Visit> path = {{no_node, returned_nodes(graph)}};
  append(path[0].needed, steps_with_effects(graph, root_block));
  std::vector<bool> seen(graph.nodes.size());
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.next < visit.needed.size()) {
      const NodeId id = visit.needed[visit.next++];
      if (!seen[id] && order.block_of[id] >= 0) path.push_back({id, dependencies_of(graph, id)});
      seen[id] = true;
      continue;
    }
    if (visit.node != no_node) {
      order.position[visit.node] = static_cast<int32_t>(order.nodes.size());
      order.nodes.push_back(visit.node);
    }
    path.pop_back();
  }

  for (Block& block : graph.blocks) block.nodes.clear();
  for (const NodeId id : order.nodes) graph.blocks[order.block_of[id]].nodes.push_back(id);
  return order;
}

std::vector<NodeId> results_of(const Graph& graph, NodeId step) {
  std::vector<NodeId> results;
  // The builder adds them right after their step.
  for (auto id = static_cast<size_t>(step) + 1;
       id < graph.nodes.size() && graph.nodes[id].prim == Prim::result; ++id) {
    results.push_back(static_cast<NodeId>(id));
  }
  return results;
}

const std::vector<BlockId>& blocks_of(const Graph& graph, NodeId node) {
  static const std::vector<BlockId> none;
  return has_results(graph.nodes[node].prim) ? graph.call_of(node).blocks : none;
}

std::vector<NodeId> binders_of(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  if (graph.binders.empty() || node.prim == Prim::result || node.prim == Prim::read) return {};
  std::vector<Symbol> symbols;
  collect_symbols(node, symbols);
  const std::vector<NodeId> results =
      has_results(node.prim) ? results_of(graph, id) : std::vector<NodeId>();
  for (const NodeId result : results) collect_symbols(graph.nodes[result], symbols);

  std::vector<NodeId> binders;
  for (const Symbol symbol : symbols) {
    const auto found = graph.binders.find(symbol);
    if (found == graph.binders.end()) continue;
    for (const NodeId binder : found->second) {
      if (!std::binary_search(results.begin(), results.end(), binder)) binders.push_back(binder);
    }
  }
  return binders;
}

NodeId storage_of(const Graph& graph, NodeId node) {
  while (graph.nodes[node].prim == Prim::reshape) node = graph.nodes[node].operands[0];
  return node;
}

std::vector<NodeId> returned_nodes(const Graph& graph) {
  std::vector<NodeId> nodes;
  for (const NamedNode& output : graph.outputs) nodes.push_back(output.node);
  for (const NamedNode& update : graph.updates) nodes.push_back(update.node);
  return nodes;
}

}  // namespace graphc
