#include "fusion/subgraphs.h"

#include <algorithm>
#include <map>

namespace graphc {

std::vector<int32_t> find_subgraphs(const Tasks& tasks, const std::vector<Cluster>& groups) {
  using Vertex = ClusterGraph::Vertex;
  ClusterGraph clusters(tasks, groups);
  MergeGraph& sets = clusters.sets();
  std::map<std::pair<BlockId, NodeId>, Vertex> last_reader;
  for (Vertex vertex = 0; vertex < clusters.size(); ++vertex) {
    clusters.admit(vertex);
    if (!clusters.first_task(vertex).is_compiled()) continue;

    // Latest first: a group that stands between two others must join before they can.
    std::vector<Vertex> neighbours = clusters.predecessors(vertex);
    std::reverse(neighbours.begin(), neighbours.end());
    for (const TaskId id : groups[vertex]) {
      for (const Read& read : tasks.all[id].reads) {
        Vertex& reader =
            last_reader.try_emplace({tasks.all[id].block, read.node}, vertex).first->second;
        if (reader != vertex) neighbours.push_back(reader);
        reader = vertex;
      }
    }
    for (bool merged = true; merged;) {
      merged = false;
      for (const Vertex other : neighbours) {
        if (clusters.first_task(other).is_compiled() && sets.find(other) != sets.find(vertex) &&
            sets.can_merge(other, vertex)) {
          sets.merge(other, vertex);
          merged = true;
        }
      }
    }
  }
  sets.ordered_sets();  // Checks that they are acyclic.

  std::vector<int32_t> number_of_set(groups.size(), -1);
  std::vector<int32_t> subgraphs(groups.size(), -1);
  int32_t count = 0;
  for (Vertex vertex = 0; vertex < clusters.size(); ++vertex) {
    if (!clusters.first_task(vertex).is_compiled()) continue;
    int32_t& number = number_of_set[sets.find(vertex)];
    if (number < 0) number = count++;
    subgraphs[vertex] = number;
  }
  return subgraphs;
}

}  // namespace graphc
