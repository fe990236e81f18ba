#include "fusion/setup/setup_steps.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "fusion/graph_editor.h"

namespace graphc {

bool hoist_fixed_values(Graph& graph, const LiveOrder& order) {
  if (graph.blocks.size() == 1) return false;
  const FixedValues fixed = find_fixed_values(graph, order, find_regions(graph, false));
  if (fixed.prepared.empty()) return false;
  const std::vector<bool> is_hoisted = with_ancestors(graph, order, fixed.prepared);

  std::map<NodeIdentity, NodeId> first_of_its_kind;
  std::vector<NodeId> stand_in(graph.nodes.size());
  std::iota(stand_in.begin(), stand_in.end(), 0);
  const auto redirect = [&](NodeId& use) { use = stand_in[use]; };
  for (Block& block : graph.blocks) {
    std::erase_if(block.nodes, [&](NodeId id) { return is_hoisted[id]; });
  }
  for (const NodeId id : order.nodes) {
    Node& node = graph.nodes[id];
    std::ranges::for_each(node.operands, redirect);
    if (!is_hoisted[id]) continue;
    stand_in[id] = first_of_its_kind.try_emplace(identity_of(node), id).first->second;
    graph.blocks[root_block].nodes.push_back(id);
  }
  for (Block& block : graph.blocks) std::ranges::for_each(block.yields, redirect);
  return true;
}

void mark_setup_tasks(const Graph& graph, const LiveOrder& order, const FixedValues& fixed,
                      Tasks& tasks) {
  const auto is_candidate = [](const Task& task) {
    return task.is_compiled() && task.block == root_block;
  };
  std::vector<NodeId> kept;
  for (const Task& task : tasks.all) {
    if (is_candidate(task) && fixed.is_affordable[task.roots[0]]) kept.push_back(task.roots[0]);
  }
  const std::vector<bool> is_needed = with_ancestors(graph, order, kept);
  for (Task& task : tasks.all) task.is_setup = is_candidate(task) && is_needed[task.roots[0]];
}

}  // namespace graphc
