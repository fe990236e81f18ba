#pragma once

#include <vector>

#include "fusion/merge_graph.h"
#include "fusion/tasks.h"

namespace graphc {

/// Tasks of one block that run as one.
using Cluster = std::vector<TaskId>;

/// Clusters, each after its predecessors, as the vertices of a MergeGraph. A pass adds them in
/// order, merges each with earlier ones, and ends with coarser clusters.
class ClusterGraph {
public:
  using Vertex = MergeGraph::Vertex;

  ClusterGraph(const Tasks& tasks, std::vector<Cluster> clusters);

  Vertex size() const { return static_cast<Vertex>(clusters_.size()); }
  const Cluster& cluster(Vertex vertex) const { return clusters_[vertex]; }
  const Task& first_task(Vertex vertex) const { return tasks_.all[clusters_[vertex].front()]; }
  Vertex vertex_of(TaskId task) const { return vertex_of_task_[task]; }
  std::vector<Vertex> predecessors(Vertex vertex) const;

  MergeGraph& sets() { return sets_; }
  /// Adds the next cluster to sets().
  void admit(Vertex vertex) { sets_.add(predecessors(vertex)); }

  std::vector<Cluster> merged_clusters();

private:
  const Tasks& tasks_;
  std::vector<Cluster> clusters_;
  std::vector<Vertex> vertex_of_task_;
  MergeGraph sets_;
};

}  // namespace graphc
