// The passes of fusion, in order.

#include "fusion/fuse.h"

#include <algorithm>

#include "fusion/merging.h"
#include "fusion/packing.h"
#include "fusion/precision/narrow_storage.h"
#include "fusion/products/optional_splits.h"
#include "fusion/setup/setup_steps.h"
#include "fusion/subgraphs.h"
#include "support/sort_unique.h"

namespace graphc {
namespace {

/// By task, its place in `groups`.
std::vector<size_t> index_groups(const Tasks& tasks, const std::vector<Cluster>& groups) {
  std::vector<size_t> group_of(tasks.all.size());
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const TaskId task : groups[group]) group_of[task] = group;
  }
  return group_of;
}

/// By node, whether something outside its group reads it.
std::vector<bool> find_escaping(const Graph& graph, const Tasks& tasks,
                                const std::vector<size_t>& group_of) {
  std::vector<bool> escapes(graph.nodes.size());
  for (const NodeId id : returned_nodes(graph)) escapes[storage_of(graph, id)] = true;
  for (size_t task = 0; task < tasks.all.size(); ++task) {
    for (const Read& read : tasks.all[task].reads) {
      const TaskId producer = tasks.of_node[read.node];
      if (producer >= 0 && group_of[producer] != group_of[task]) escapes[read.node] = true;
    }
  }
  return escapes;
}

Unit make_unit(const Tasks& tasks, const Cluster& group, const LiveOrder& order,
               const std::vector<bool>& escapes) {
  const Task& first = tasks.all[group.front()];
  if (first.kind == Task::Kind::step) return {Unit::Kind::step, first.roots};

  Unit unit{first.is_compiled() ? Unit::Kind::kernel : Unit::Kind::interpreted};
  unit.is_setup = first.is_setup;
  for (const TaskId id : group) {
    const Task& task = tasks.all[id];
    unit.members.insert(unit.members.end(), task.members.begin(), task.members.end());
    std::copy_if(task.roots.begin(), task.roots.end(), std::back_inserter(unit.outputs),
                 [&](NodeId root) { return escapes[root]; });
  }
  sort_unique(unit.members,
              [&](NodeId a, NodeId b) { return order.position[a] < order.position[b]; });
  return unit;
}

/// The refusals that still stand after all passes, each told at the op that reads the value.
std::vector<Refusal> standing_refusals(const Graph& graph, const Tasks& tasks,
                                       const CutPoints& cuts, const Refusals& refusals,
                                       const std::vector<size_t>& group_of) {
  std::vector<Refusal> standing;
  for (const auto& [pair, reason] : refusals) {
    if (group_of[pair.first] == group_of[pair.second]) continue;
    const NodeId producer = tasks.all[pair.first].roots[0];
    const std::vector<NodeId>& members = tasks.all[pair.second].members;
    const auto reader = std::find_if(members.begin(), members.end(), [&](NodeId member) {
      const std::vector<NodeId>& operands = graph.nodes[member].operands;
      return std::find(operands.begin(), operands.end(), producer) != operands.end();
    });
    standing.push_back(
        {producer, *reader, std::string(reason) + "; it is not recomputed, as " + cuts[producer]});
  }
  return standing;
}

FusedGraph form_units(Graph graph, const FusionOptions& options, bool interpret_all) {
  FusedGraph fused;
  const LiveOrder order = rewrite(graph, options, fused.notes);
  const Regions regions = find_regions(graph, interpret_all);
  const FixedValues fixed =
      options.setup_steps ? find_fixed_values(graph, order, regions) : FixedValues();
  const CutPoints cuts = choose_cut_points(graph, order, regions, fixed.prepared, options);
  Tasks tasks = make_tasks(graph, order, regions, cuts);
  if (options.setup_steps) mark_setup_tasks(graph, order, fixed, tasks);
  Refusals refusals;
  std::vector<Cluster> groups = merge_tasks(graph, tasks, options, refusals);
  if (options.producers) groups = pack_side_by_side(graph, tasks, std::move(groups), options);
  const std::vector<int32_t> subgraphs = find_subgraphs(tasks, groups);

  const std::vector<size_t> group_of = index_groups(tasks, groups);
  const std::vector<bool> escapes = find_escaping(graph, tasks, group_of);
  fused.units.resize(graph.blocks.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    Unit unit = make_unit(tasks, groups[i], order, escapes);
    unit.subgraph = subgraphs[i];
    fused.subgraph_count = std::max(fused.subgraph_count, unit.subgraph + 1);
    if (unit.kind == Unit::Kind::step || !unit.outputs.empty()) {
      fused.units[tasks.all[groups[i].front()].block].push_back(std::move(unit));
    }
  }
  std::vector<Unit>& top_level = fused.units[root_block];
  std::stable_partition(top_level.begin(), top_level.end(),
                        [](const Unit& unit) { return unit.is_setup; });
  for (Refusal& refusal : standing_refusals(graph, tasks, cuts, refusals, group_of)) {
    fused.notes.refusals.push_back(std::move(refusal));
  }
  fused.graph = std::move(graph);
  narrow_stored_values(fused, order, options);
  add_optional_splits(fused, options);
  return fused;
}

}  // namespace

FusedGraph fuse(Graph graph, const FusionOptions& options) {
  return form_units(std::move(graph), options, false);
}

FusedGraph leave_unfused(Graph graph) {
  FusionOptions options;
  options.products = Products::library;
  options.matmul_layouts = false;
  options.split_reductions = false;
  options.setup_steps = false;
  return form_units(std::move(graph), options, true);
}

}  // namespace graphc
