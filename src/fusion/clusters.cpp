#include "fusion/clusters.h"

#include <algorithm>

#include "support/sort_unique.h"

namespace graphc {

ClusterGraph::ClusterGraph(const Tasks& tasks, std::vector<Cluster> clusters)
    : tasks_(tasks), clusters_(std::move(clusters)), vertex_of_task_(tasks.all.size()) {
  for (Vertex vertex = 0; vertex < size(); ++vertex) {
    for (const TaskId task : clusters_[vertex]) vertex_of_task_[task] = vertex;
  }
}

std::vector<ClusterGraph::Vertex> ClusterGraph::predecessors(Vertex vertex) const {
  std::vector<Vertex> found;
  for (const TaskId task : clusters_[vertex]) {
    for (const TaskId before : tasks_.all[task].predecessors) {
      if (vertex_of(before) != vertex) found.push_back(vertex_of(before));
    }
  }
  sort_unique(found);
  return found;
}

std::vector<Cluster> ClusterGraph::merged_clusters() {
  std::vector<Cluster> merged;
  for (const std::vector<Vertex>& set : sets_.ordered_sets()) {
    Cluster& tasks = merged.emplace_back();
    for (const Vertex vertex : set) {
      tasks.insert(tasks.end(), clusters_[vertex].begin(), clusters_[vertex].end());
    }
    std::sort(tasks.begin(), tasks.end());
  }
  return merged;
}

}  // namespace graphc
