#include "fusion/tasks.h"

#include <algorithm>
#include <unordered_map>

#include "support/sort_unique.h"

namespace graphc {
namespace {

class TaskMaker {
public:
  TaskMaker(const Graph& graph, const LiveOrder& order, const Regions& regions,
            const CutPoints& cuts)
      : graph_(graph),
        order_(order),
        regions_(regions),
        cuts_(cuts),
        outer_needs_(graph.blocks.size()) {
    tasks_.of_node.assign(graph.nodes.size(), -1);
  }

  Tasks run() {
    // A region is one task, which takes the place of its last cut point.
    std::unordered_map<int32_t, std::vector<NodeId>> region_roots;
    for (const NodeId id : order_.nodes) {
      if (cuts_[id] != nullptr && regions_.is_interpreted(id)) {
        region_roots[regions_.of_node[id]].push_back(id);
      }
    }
    for (const NodeId id : order_.nodes) {
      const Node& node = graph_.nodes[id];
      if (family_of(node.prim) == Family::step) {
        add_step(id);
      } else if (cuts_[id] != nullptr && !regions_.is_interpreted(id)) {
        add_computation(kind_of(node), {id});
      } else if (cuts_[id] != nullptr && region_roots[regions_.of_node[id]].back() == id) {
        add_computation(Task::Kind::interpreted, region_roots[regions_.of_node[id]]);
      }
    }
    return std::move(tasks_);
  }

private:
  Task::Kind kind_of(const Node& node) const {
    if (family_of(node.prim) == Family::scan) return Task::Kind::scan;
    if (node.prim == Prim::sort) return Task::Kind::sort;
    if (family_of(node.prim) == Family::product) return Task::Kind::product;
    return is_shared_reduction(node, graph_.nodes) ? Task::Kind::reduction
                                                   : Task::Kind::elementwise;
  }

  /// How the task reads operand number `position` of a node that it reads as `from`.
  Read follow(const Read& from, size_t position) const {
    const Node& node = graph_.nodes[from.node];
    const NodeId operand = node.operands[position];
    const bool is_root_reduction =
        cuts_[from.node] != nullptr && kind_of(node) == Task::Kind::reduction;
    if (reads_in_place(node, position) || is_root_reduction)
      return {operand, from.kind, from.split};
    if (node.prim == Prim::broadcast && from.kind == Read::Kind::in_place) {
      if (auto split = split_of_broadcast(node, graph_.nodes)) {
        return {operand, Read::Kind::spread, std::move(*split)};
      }
    }
    return {operand, Read::Kind::other};
  }

  void add_computation(Task::Kind kind, const std::vector<NodeId>& roots) {
    Task task{kind, order_.block_of[roots[0]], roots};
    const auto own_id = static_cast<TaskId>(tasks_.all.size());
    std::vector<Read> pending;
    for (const NodeId root : roots) {
      tasks_.of_node[root] = own_id;
      pending.push_back({root, Read::Kind::in_place});
    }

    // A node that is reached in two ways is read in no single way, and is visited once more as
    // such.
    std::unordered_map<NodeId, Read> reached;
    std::vector<NodeId> stored;
    while (!pending.empty()) {
      Read read = std::move(pending.back());
      pending.pop_back();
      const auto [entry, is_new] = reached.try_emplace(read.node, read);
      Read& known = entry->second;
      if (!is_new) {
        if (known.kind == Read::Kind::other ||
            (known.kind == read.kind && known.split == read.split)) {
          continue;
        }
        known = {read.node, Read::Kind::other};
      }
      const Node& node = graph_.nodes[read.node];
      const bool is_stored = !is_fusible(node.prim) ||
                             (cuts_[read.node] != nullptr && tasks_.of_node[read.node] != own_id);
      if (is_new) (is_stored ? stored : task.members).push_back(read.node);
      for (size_t k = node.operands.size(); !is_stored && k-- > 0;) {
        pending.push_back(follow(known, k));
      }
    }

    for (const NodeId id : stored) task.reads.push_back(reached.at(id));
    for (const NodeId member : task.members) {
      for (const NodeId binder : binders_of(graph_, member)) stored.push_back(binder);
    }
    finish(std::move(task), stored);
  }

  /// Appends the buffer behind `id`, and what binds the symbols of the shape it is seen under.
  void need_view(NodeId id, std::vector<NodeId>& needs) const {
    needs.push_back(storage_of(graph_, id));
    for (const NodeId binder : binders_of(graph_, id)) needs.push_back(binder);
  }

  void add_step(NodeId id) {
    Task task{Task::Kind::step, order_.block_of[id], {id}};
    std::vector<NodeId> needs = binders_of(graph_, id);
    for (const NodeId operand : graph_.nodes[id].operands) {
      task.reads.push_back({storage_of(graph_, operand)});
      need_view(operand, needs);
    }
    for (const BlockId block : blocks_of(graph_, id)) {
      std::vector<NodeId>& inner = outer_needs_[block];
      for (const NodeId yield : graph_.blocks[block].yields) {
        task.reads.push_back({storage_of(graph_, yield)});
        need_view(yield, inner);
      }
      std::copy_if(inner.begin(), inner.end(), std::back_inserter(needs),
                   [&](NodeId needed) { return order_.block_of[needed] != block; });
    }
    tasks_.of_node[id] = static_cast<TaskId>(tasks_.all.size());
    if (!blocks_of(graph_, id).empty() || graph_.nodes[id].prim == Prim::call) {
      for (const NodeId result : results_of(graph_, id))
        tasks_.of_node[result] = tasks_.of_node[id];
    }
    finish(std::move(task), needs);
  }

  void finish(Task task, const std::vector<NodeId>& needs) {
    for (const NodeId needed : needs) {
      const TaskId producer = tasks_.of_node[needed];
      if (producer < 0) continue;
      if (tasks_.all[producer].block == task.block) {
        task.predecessors.push_back(producer);
      } else {
        outer_needs_[task.block].push_back(needed);
      }
    }
    sort_unique(task.predecessors);
    tasks_.all.push_back(std::move(task));
  }

  const Graph& graph_;
  const LiveOrder& order_;
  const Regions& regions_;
  const CutPoints& cuts_;
  Tasks tasks_;
  /// By block: what its tasks need of enclosing blocks. The step that runs it needs the same.
  std::vector<std::vector<NodeId>> outer_needs_;
};

}  // namespace

Tasks make_tasks(const Graph& graph, const LiveOrder& order, const Regions& regions,
                 const CutPoints& cuts) {
  return TaskMaker(graph, order, regions, cuts).run();
}

}  // namespace graphc
