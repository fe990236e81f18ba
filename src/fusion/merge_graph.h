#pragma once

#include <cstdint>
#include <vector>

namespace graphc {

/// A directed acyclic graph whose vertices can be merged into sets, as long as the graph of sets
/// stays acyclic. Every check is on the current sets, so none goes stale after a merge.
class MergeGraph {
public:
  using Vertex = int32_t;

  /// Vertices are numbered from 0 as they are added.
  Vertex add(const std::vector<Vertex>& predecessors);

  /// The vertex that stands for the set that holds `vertex`.
  Vertex find(Vertex vertex);

  /// Whether no path leads from one set to the other through a third. A search that runs long gives
  /// up and says no, which keeps the time linear.
  bool can_merge(Vertex a, Vertex b);
  /// Returns the vertex that stands for the union.
  Vertex merge(Vertex a, Vertex b);

  /// The sets, each after its predecessors and otherwise as close to the order of adding as that
  /// allows.
  std::vector<std::vector<Vertex>> ordered_sets();

private:
  struct Set {
    Vertex parent = 0;
    /// Greater than that of every predecessor, so a search can stop early.
    int64_t level = 0;
    std::vector<Vertex> predecessors;  ///< Any members of the sets, with repeats.
    std::vector<Vertex> successors;
    int64_t last_search = 0;
  };

  void raise(Vertex set, int64_t level);

  std::vector<Set> sets_;
  int64_t searches_ = 0;
};

}  // namespace graphc
