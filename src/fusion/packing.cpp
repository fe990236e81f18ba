#include "fusion/packing.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "fusion/kernel_limits.h"
#include "kernel/side_by_side.h"
#include "kernel/target.h"

namespace graphc {
namespace {

using Vertex = ClusterGraph::Vertex;

/// Compile time grows with a kernel's size, and one kernel compiles on one core.
constexpr size_t most_members = 1200;
constexpr size_t most_packed_reductions = 32;
/// The levels of groups that nothing waits for. They can all run last.
constexpr int64_t level_of_outputs = -1;
constexpr int64_t level_of_updates = -2;

struct Load {
  int parameter_bytes = 0;
  size_t members = 0;

  Load operator+(const Load& other) const {
    return {parameter_bytes + other.parameter_bytes, members + other.members};
  }
  bool fits() const {
    return parameter_bytes <= GpuTarget::max_parameter_bytes && members <= most_members;
  }
};

/// An upper bound.
Load load_of(const Graph& graph, const Tasks& tasks, const Cluster& group) {
  std::set<NodeId> tensors;
  std::set<Dim> sizes;
  Load load;
  for (const TaskId id : group) {
    const Task& task = tasks.all[id];
    load.members += task.members.size();
    tensors.insert(task.roots[0]);
    for (const Read& read : task.reads) tensors.insert(read.node);
    for (const NodeId member : task.members) {
      collect_sizes(graph.nodes[member], sizes);
      if (graph.nodes[member].prim == Prim::check_index) tensors.insert(member);
    }
  }
  // A size is passed itself, and as a multiplier and a shift for a few products that it is in.
  load.parameter_bytes = static_cast<int>(8 * tensors.size() + 64 * sizes.size());
  return load;
}

/// By node, a label that is the same for all nodes that are connected in any way.
std::vector<NodeId> label_components(const Graph& graph, const Tasks& tasks) {
  std::vector<NodeId> label(graph.nodes.size());
  std::iota(label.begin(), label.end(), 0);
  const auto find = [&](NodeId id) {
    while (label[id] != id) id = label[id] = label[label[id]];
    return id;
  };
  for (const Task& task : tasks.all) {
    const auto connect = [&](NodeId other) {
      const NodeId own = find(task.roots[0]);
      label[own] = find(other);
    };
    for (const Read& read : task.reads) connect(read.node);
    for (const TaskId before : task.predecessors) connect(tasks.all[before].roots[0]);
  }
  for (size_t id = 0; id < label.size(); ++id) label[id] = find(static_cast<NodeId>(id));
  return label;
}

/// Groups of one level have no path between them.
std::vector<int64_t> find_levels(const Graph& graph, const Tasks& tasks, ClusterGraph& groups) {
  std::vector<int64_t> levels(groups.size());
  std::vector<bool> is_awaited(groups.size());
  for (Vertex vertex = 0; vertex < groups.size(); ++vertex) {
    for (const Vertex before : groups.predecessors(vertex)) {
      if (groups.first_task(before).is_setup) continue;
      levels[vertex] = std::max(levels[vertex], levels[before] + 1);
      is_awaited[before] = true;
    }
  }
  for (Vertex vertex = 0; vertex < groups.size(); ++vertex) {
    if (!is_awaited[vertex]) levels[vertex] = level_of_outputs;
  }
  for (const NamedNode& update : graph.updates) {
    const TaskId task = tasks.of_node[storage_of(graph, update.node)];
    if (task >= 0 && !is_awaited[groups.vertex_of(task)]) {
      levels[groups.vertex_of(task)] = level_of_updates;
    }
  }
  return levels;
}

bool is_packable_reduction(const Graph& graph, const Tasks& tasks, const Cluster& group) {
  bool has_reduction = false;
  for (const TaskId id : group) {
    const Task& task = tasks.all[id];
    if (task.is_setup) return false;
    if (task.kind == Task::Kind::elementwise) continue;
    if (task.kind != Task::Kind::reduction ||
        !may_share_launch(split_of_reduction(graph.nodes[task.roots[0]], graph.nodes))) {
      return false;
    }
    has_reduction = true;
  }
  return has_reduction;
}

/// Groups that are equally far from the end have no path between them. Going by that, and not by
/// the start, brings together the norms of gradients that are ready at different times.
std::vector<Cluster> pack_reductions(const Graph& graph, const Tasks& tasks,
                                     std::vector<Cluster> clusters) {
  ClusterGraph groups(tasks, std::move(clusters));
  const std::vector<NodeId> components = label_components(graph, tasks);
  std::vector<int64_t> distances(groups.size());
  for (Vertex vertex = groups.size(); vertex-- > 0;) {
    for (const Vertex before : groups.predecessors(vertex)) {
      distances[before] = std::max(distances[before], distances[vertex] + 1);
    }
  }

  struct Pack {
    Vertex vertex = 0;
    Load load;
    size_t count = 0;
  };
  std::map<std::tuple<BlockId, NodeId, int64_t>, Pack> open_packs;
  for (Vertex vertex = 0; vertex < groups.size(); ++vertex) {
    groups.admit(vertex);
    if (!is_packable_reduction(graph, tasks, groups.cluster(vertex))) continue;
    const Task& task = groups.first_task(vertex);
    const Load load = load_of(graph, tasks, groups.cluster(vertex));
    Pack& pack = open_packs[{task.block, components[task.roots[0]], distances[vertex]}];
    if (pack.count == 0 || pack.count == most_packed_reductions || !(pack.load + load).fits()) {
      pack = {vertex, load, 1};
    } else {
      pack = {groups.sets().merge(pack.vertex, vertex), pack.load + load, pack.count + 1};
    }
  }
  return groups.merged_clusters();
}

}  // namespace

std::vector<Cluster> pack_side_by_side(const Graph& graph, const Tasks& tasks,
                                       std::vector<Cluster> clusters,
                                       const FusionOptions& options) {
  if (options.side_by_side && options.reductions) {
    clusters = pack_reductions(graph, tasks, std::move(clusters));
  }
  ClusterGraph groups(tasks, std::move(clusters));
  const std::vector<int64_t> levels = find_levels(graph, tasks, groups);
  const std::vector<NodeId> components = label_components(graph, tasks);

  struct Pack {
    Vertex vertex = 0;
    Load load;
  };
  std::map<std::tuple<BlockId, NodeId, int64_t>, Pack> open_packs;
  for (Vertex vertex = 0; vertex < groups.size(); ++vertex) {
    groups.admit(vertex);
    const Cluster& group = groups.cluster(vertex);
    const bool is_update = levels[vertex] == level_of_updates;
    const bool is_elementwise = std::all_of(group.begin(), group.end(), [&](TaskId task) {
      return tasks.all[task].kind == Task::Kind::elementwise;
    });
    if (!is_elementwise || !(is_update ? options.optimizer_updates : options.side_by_side))
      continue;

    const Task& task = groups.first_task(vertex);
    // Alone, equal setup steps share a kernel, and each original is freed as soon as it is read.
    if (task.is_setup) continue;
    const Load load = load_of(graph, tasks, group);
    const auto [entry, is_new] = open_packs.try_emplace(
        {task.block, is_update ? no_node : components[task.roots[0]], levels[vertex]});
    Pack& pack = entry->second;
    const Load joined = pack.load + load;
    if (is_new || !joined.fits()) {
      pack = {vertex, load};
    } else {
      pack = {groups.sets().merge(pack.vertex, vertex), joined};
    }
  }
  return groups.merged_clusters();
}

}  // namespace graphc
