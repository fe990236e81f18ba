#include "fusion/merge_graph.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "support/error.h"

namespace graphc {
namespace {

constexpr int longest_search = 2048;

}  // namespace

MergeGraph::Vertex MergeGraph::add(const std::vector<Vertex>& predecessors) {
  const auto vertex = static_cast<Vertex>(sets_.size());
  Set set{vertex, 0, predecessors};
  for (const Vertex predecessor : predecessors) {
    Set& before = sets_[find(predecessor)];
    before.successors.push_back(vertex);
    set.level = std::max(set.level, before.level + 1);
  }
  sets_.push_back(std::move(set));
  return vertex;
}

MergeGraph::Vertex MergeGraph::find(Vertex vertex) {
  while (sets_[vertex].parent != vertex) {
    vertex = sets_[vertex].parent = sets_[sets_[vertex].parent].parent;
  }
  return vertex;
}

bool MergeGraph::can_merge(Vertex a, Vertex b) {
  a = find(a);
  b = find(b);
  if (sets_[a].level > sets_[b].level) std::swap(a, b);
  const int64_t low = sets_[a].level;
  const int64_t high = sets_[b].level;
  if (high - low < 2) return true;

  const bool forwards = sets_[a].successors.size() < sets_[b].predecessors.size();
  const Vertex start = forwards ? a : b;
  const Vertex goal = forwards ? b : a;
  std::vector<Vertex> pending = {start};
  ++searches_;
  for (int edges = 0; !pending.empty();) {
    const Vertex current = pending.back();
    pending.pop_back();
    for (const Vertex member : forwards ? sets_[current].successors : sets_[current].predecessors) {
      const Vertex next = find(member);
      if ((next == goal && current != start) || ++edges > longest_search) return false;
      Set& set = sets_[next];
      if (set.level > low && set.level < high && set.last_search != searches_) {
        set.last_search = searches_;
        pending.push_back(next);
      }
    }
  }
  return true;
}

MergeGraph::Vertex MergeGraph::merge(Vertex a, Vertex b) {
  a = find(a);
  b = find(b);
  const auto edge_count = [&](Vertex set) {
    return sets_[set].predecessors.size() + sets_[set].successors.size();
  };
  if (edge_count(a) < edge_count(b)) std::swap(a, b);
  const Set absorbed = std::move(sets_[b]);
  sets_[b] = {a};

  Set& kept = sets_[a];
  // The newest edges are the likeliest to have just become internal.
  while (!kept.successors.empty() && find(kept.successors.back()) == a) kept.successors.pop_back();
  int64_t level = kept.level;
  for (const Vertex member : absorbed.predecessors) {
    if (find(member) == a) continue;
    kept.predecessors.push_back(member);
    level = std::max(level, sets_[find(member)].level + 1);
  }
  raise(a, level);
  for (const Vertex member : absorbed.successors) {
    if (find(member) == a) continue;
    kept.successors.push_back(member);
    raise(find(member), level + 1);
  }
  return a;
}

void MergeGraph::raise(Vertex set, int64_t level) {
  // Lowest old level first, so that a set is final before its successors are looked at.
  using Entry = std::pair<int64_t, Vertex>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> pending;
  ++searches_;
  const auto lift = [&](Vertex vertex, int64_t least) {
    Set& lifted = sets_[vertex];
    if (lifted.level >= least) return;
    if (lifted.last_search != searches_) pending.emplace(lifted.level, vertex);
    lifted.last_search = searches_;
    lifted.level = least;
  };
  for (lift(set, level); !pending.empty();) {
    const Vertex current = pending.top().second;
    pending.pop();
    sets_[current].last_search = 0;
    for (const Vertex member : sets_[current].successors) {
      if (find(member) != current) lift(find(member), sets_[current].level + 1);
    }
  }
}

std::vector<std::vector<MergeGraph::Vertex>> MergeGraph::ordered_sets() {
  const auto count = static_cast<Vertex>(sets_.size());
  std::vector<std::vector<Vertex>> members(count);
  std::vector<int> waiting(count);
  for (Vertex vertex = 0; vertex < count; ++vertex) {
    members[find(vertex)].push_back(vertex);
    for (const Vertex successor : sets_[vertex].successors) {
      if (find(successor) != vertex) ++waiting[find(successor)];
    }
  }
  std::priority_queue<Vertex, std::vector<Vertex>, std::greater<>> ready;
  for (Vertex vertex = 0; vertex < count; ++vertex) {
    if (find(vertex) == vertex && waiting[vertex] == 0) ready.push(members[vertex].back());
  }

  std::vector<std::vector<Vertex>> ordered;
  size_t placed = 0;
  while (!ready.empty()) {
    const Vertex set = find(ready.top());
    ready.pop();
    for (const Vertex successor : sets_[set].successors) {
      const Vertex next = find(successor);
      if (next != set && --waiting[next] == 0) ready.push(members[next].back());
    }
    placed += members[set].size();
    ordered.push_back(std::move(members[set]));
  }
  ensure(placed == sets_.size(), "groups and subgraphs are acyclic");
  return ordered;
}

}  // namespace graphc
