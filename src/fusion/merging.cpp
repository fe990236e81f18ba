#include "fusion/merging.h"

#include <algorithm>
#include <unordered_map>

#include "fusion/kernel_limits.h"
#include "kernel/anchor.h"
#include "kernel/size_estimate.h"
#include "support/error.h"
#include "support/sort_unique.h"

namespace graphc {
namespace {

using Vertex = ClusterGraph::Vertex;

// These bound a kernel's registers, its parameters and its compile time.
constexpr size_t most_tasks = 32;
constexpr size_t most_members = 600;
/// How many earlier readers of a tensor a group tries to join.
constexpr size_t readers_tried = 4;

/// A group as it grows.
struct Group {
  Anchor anchor;
  size_t members = 0;
  std::vector<TaskId> tasks;
  std::set<Dim> sizes;
};

class Merger {
public:
  Merger(const Graph& graph, const Tasks& tasks, const FusionOptions& options,
         std::vector<Cluster> clusters)
      : graph_(graph), tasks_(tasks), options_(options), clusters_(tasks, std::move(clusters)) {}

  std::vector<Cluster> join_producers(Refusals& refusals) {
    for (Vertex vertex = 0; vertex < clusters_.size(); ++vertex) {
      if (!admit(vertex)) continue;
      const TaskId consumer = clusters_.cluster(vertex).front();
      const std::vector<TaskId> producers = producers_by_bytes(tasks_.all[consumer]);
      // One merge can clear the way for another, by swallowing the group that stood between.
      for (bool merged = true; merged;) {
        merged = false;
        for (const TaskId producer : producers) {
          if (set_of(producer) == set_of(consumer)) continue;
          const char* refusal = is_switched_off(producer, consumer)
                                    ? "the strategy turns this kind of fusion off"
                                    : try_merge(set_of(producer), set_of(consumer));
          if (refusal != nullptr) refusals[{producer, consumer}] = refusal;
          merged = merged || refusal == nullptr;
        }
      }
    }
    return clusters_.merged_clusters();
  }

  std::vector<Cluster> join_siblings() {
    std::unordered_map<NodeId, std::vector<Vertex>> readers;
    for (Vertex vertex = 0; vertex < clusters_.size(); ++vertex) {
      if (!admit(vertex)) continue;
      for (const NodeId tensor : tensors_by_bytes(clusters_.cluster(vertex))) {
        std::vector<Vertex>& recent = readers[tensor];
        for (size_t i = recent.size(); i-- > 0;) {
          const Vertex other = clusters_.sets().find(recent[i]);
          const Vertex own = clusters_.sets().find(vertex);
          if (other != own && is_product(other) == is_product(own)) try_merge(other, own);
        }
        if (recent.size() == readers_tried) recent.erase(recent.begin());
        recent.push_back(vertex);
      }
    }
    return clusters_.merged_clusters();
  }

private:
  Vertex set_of(TaskId task) { return clusters_.sets().find(clusters_.vertex_of(task)); }
  bool is_product(Vertex set) const { return groups_[set].anchor.kind == Anchor::Kind::product; }
  const Node& root_of(TaskId task) const { return graph_.nodes[tasks_.all[task].roots[0]]; }

  /// Adds the cluster to the graph, and says whether it is one that can be merged.
  bool admit(Vertex vertex) {
    clusters_.admit(vertex);
    Group& group = groups_.emplace_back();
    if (!clusters_.first_task(vertex).is_compiled()) return false;
    group.tasks = clusters_.cluster(vertex);
    std::optional<Anchor> anchor;
    for (const TaskId task : group.tasks) {
      group.members += tasks_.all[task].members.size();
      for (const NodeId member : tasks_.all[task].members) {
        collect_sizes(graph_.nodes[member], group.sizes);
      }
      const Anchor own = anchor_at(tasks_.all[task].roots[0], graph_.nodes);
      if (!anchor || (anchor->kind == Anchor::Kind::none && own.kind != Anchor::Kind::none)) {
        anchor = own;
      } else if (own.kind != Anchor::Kind::none) {
        ensure(absorb(*anchor, own, true, graph_.nodes) == nullptr, "a group has one anchor");
      }
    }
    group.anchor = *anchor;
    return true;
  }

  void sort_by_bytes(std::vector<NodeId>& nodes) const {
    std::stable_sort(nodes.begin(), nodes.end(), [&](NodeId a, NodeId b) {
      return estimated_bytes(graph_.nodes[a]) > estimated_bytes(graph_.nodes[b]);
    });
  }

  /// The tensors that the tasks read, apart from scalars, which cost nothing to read twice.
  std::vector<NodeId> tensors_by_bytes(const Cluster& cluster) const {
    std::vector<NodeId> nodes;
    for (const TaskId task : cluster) {
      for (const Read& read : tasks_.all[task].reads) {
        if (element_count(graph_.nodes[read.node].shape) != 1 &&
            std::find(nodes.begin(), nodes.end(), read.node) == nodes.end()) {
          nodes.push_back(read.node);
        }
      }
    }
    sort_by_bytes(nodes);
    return nodes;
  }

  std::vector<TaskId> producers_by_bytes(const Task& consumer) const {
    std::vector<NodeId> nodes;
    for (const Read& read : consumer.reads) {
      const TaskId producer = tasks_.of_node[read.node];
      if (producer >= 0 && tasks_.all[producer].is_compiled() &&
          tasks_.all[producer].is_setup == consumer.is_setup) {
        nodes.push_back(read.node);
      }
    }
    sort_by_bytes(nodes);
    std::vector<TaskId> producers;
    for (const NodeId node : nodes) producers.push_back(tasks_.of_node[node]);
    return producers;
  }

  bool is_switched_off(TaskId producer, TaskId consumer) const {
    if (!options_.reductions && tasks_.all[producer].kind == Task::Kind::reduction) return true;
    return !options_.producers && root_of(producer).source != root_of(consumer).source;
  }

  /// Checks what the tasks of sets `a` and `b` read: each other's results where the same thread
  /// has them, and not too many tensors from outside. Sets `exchange` if one reads the other.
  const char* check_reads(Vertex a, Vertex b, const std::optional<AxisSplit>& split,
                          bool& exchange) {
    std::vector<NodeId> inputs;
    for (const Vertex set : {a, b}) {
      for (const TaskId task : groups_[set].tasks) {
        for (const Read& read : tasks_.all[task].reads) {
          const TaskId producer = tasks_.of_node[read.node];
          // A task of an enclosing block may come later in the order, and be in no set yet.
          const bool is_local =
              producer >= 0 && tasks_.all[producer].block == tasks_.all[task].block;
          const Vertex source = is_local ? set_of(producer) : -1;
          exchange = exchange || source == (set == a ? b : a);
          if (source != a && source != b) {
            inputs.push_back(read.node);
          } else if (source != set && is_switched_off(producer, task)) {
            return "the strategy turns this kind of fusion off";
          } else if (read.kind == Read::Kind::other ||
                     (read.kind == Read::Kind::spread && read.split != split)) {
            return "it is read at other positions than it is computed at";
          }
        }
      }
    }
    sort_unique(inputs);
    return inputs.size() > most_kernel_inputs ? "one kernel would have too many inputs" : nullptr;
  }

  /// Merges two sets, or says why not.
  const char* try_merge(Vertex a, Vertex b) {
    if (groups_[a].anchor.kind == Anchor::Kind::none) std::swap(a, b);
    const Group& main = groups_[a];
    const Group& other = groups_[b];
    if (tasks_.all[main.tasks[0]].block != tasks_.all[other.tasks[0]].block) {
      return "they are in different blocks";
    }
    if (tasks_.all[main.tasks[0]].is_setup != tasks_.all[other.tasks[0]].is_setup) {
      return "only one of them is a setup step";
    }
    bool exchange = false;
    const char* refused_read = check_reads(a, b, main.anchor.split, exchange);
    Group merged = main;
    if (const char* refusal = absorb(merged.anchor, other.anchor, exchange, graph_.nodes)) {
      return refusal;
    }
    merged.members += other.members;
    merged.sizes.insert(other.sizes.begin(), other.sizes.end());
    merged.tasks.insert(merged.tasks.end(), other.tasks.begin(), other.tasks.end());
    if (merged.tasks.size() > most_tasks || merged.sizes.size() > most_kernel_sizes ||
        merged.members > most_members) {
      return "one kernel would be too large";
    }
    if (refused_read != nullptr) return refused_read;
    if (!clusters_.sets().can_merge(a, b)) return "another step must run between them";

    groups_[a] = groups_[b] = {};
    groups_[clusters_.sets().merge(a, b)] = std::move(merged);
    return nullptr;
  }

  const Graph& graph_;
  const Tasks& tasks_;
  const FusionOptions& options_;
  ClusterGraph clusters_;
  std::vector<Group> groups_;  ///< By the vertex that stands for a set.
};

}  // namespace

std::vector<Cluster> merge_tasks(const Graph& graph, const Tasks& tasks,
                                 const FusionOptions& options, Refusals& refusals) {
  std::vector<Cluster> clusters;
  for (size_t task = 0; task < tasks.all.size(); ++task) {
    clusters.push_back({static_cast<TaskId>(task)});
  }
  clusters = Merger(graph, tasks, options, std::move(clusters)).join_producers(refusals);
  if (!options.siblings || !options.producers) return clusters;
  return Merger(graph, tasks, options, std::move(clusters)).join_siblings();
}

}  // namespace graphc
