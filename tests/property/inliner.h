#pragma once

#include <map>
#include <vector>

#include "graph/function.h"
#include "graph/graph.h"

namespace graphc::property {

/// Writes a graph as one function. Both arms of a branch are computed, a loop is unrolled
/// `most_turns` times, and the conditions select among the results.
class Inliner {
public:
  /// `definitions` says which node stands for each result of a call that has no block.
  Inliner(const Graph& graph, const std::map<NodeId, NodeId>& definitions);

  /// It takes the graph's inputs, its parameters and then the literals.
  const Function& whole() const { return whole_; }
  const std::vector<Tensor>& literals() const { return literals_; }

private:
  NodeId add(NodeId id);
  NodeId append(Node node);
  NodeId choose(NodeId condition, NodeId if_true, NodeId if_false);
  NodeId result_of(const Node& result);
  std::vector<NodeId> unroll(NodeId loop);

  const Graph& graph_;
  const std::map<NodeId, NodeId>& definitions_;
  Function whole_;
  std::vector<Tensor> literals_;
  std::map<NodeId, NodeId> added_;
};

}  // namespace graphc::property
