#pragma once

#include <optional>
#include <set>
#include <vector>

#include "fusion/attention/view_step.h"
#include "fusion/live_order.h"

namespace graphc {

/// A product, elementwise work on its result, a softmax over the last axis, and another product.
struct AttentionPattern {
  NodeId first = no_node;   ///< The matmul of queries and keys.
  NodeId scores = no_node;  ///< What the softmax is taken of.
  NodeId second = no_node;  ///< The matmul of probabilities and values.
  /// The nodes from `first` to `scores`. All else that those read is a mask, a bias or a scale.
  std::set<NodeId> chain;
  /// From the softmax to the left operand of `second`, in their order.
  std::vector<ViewStep> views;
  /// Whether `second` is the transpose of that product, with the values on its left.
  bool is_transposed = false;
  NodeId probabilities = no_node;
  double factor = 1;  ///< Of the probabilities, as dropout has at inference.
  /// A mask that sets scores to -inf and their probabilities to 0 as well. The latter matters only
  /// in a row that it hides wholly.
  struct Mask {
    NodeId node = no_node;
    bool hides = true;  ///< Whether a key is hidden where it is true, or where it is false.
    bool operator==(const Mask&) const = default;
  };
  std::optional<Mask> zeroed;
  /// The ops that its nodes come from.
  std::set<int32_t> sources;
  /// Why it cannot be one kernel; null if it can.
  const char* obstacle = nullptr;
};

/// Finds attention by what is computed, whichever ops spelled it.
class AttentionFinder {
public:
  AttentionFinder(const Graph& graph, const LiveOrder& order);

  std::optional<AttentionPattern> ending_at(NodeId matmul) const;

private:
  const Node& node(NodeId id) const { return graph_.nodes[id]; }
  NodeId operand_of(Prim prim, NodeId id, size_t position = 0) const;
  NodeId row_total_of(Prim reduction, NodeId id, std::set<NodeId>& inner) const;
  NodeId spread_over_rows(NodeId id, std::set<NodeId>& inner) const;
  NodeId unshifted(NodeId id, std::set<NodeId>& inner) const;
  NodeId softmax_operand(NodeId id, std::set<NodeId>& inner) const;
  NodeId uncast(NodeId id) const;
  std::optional<AttentionPattern::Mask> mask_that_writes(double value, NodeId id) const;
  bool trace_probabilities(AttentionPattern& pattern, std::set<NodeId>& inner) const;
  bool trace_scores(NodeId id, int depth, bool passes_transposes, AttentionPattern& pattern,
                    std::set<NodeId>& failed) const;
  std::optional<AttentionPattern> completed(AttentionPattern pattern) const;

  const Graph& graph_;
  const LiveOrder& order_;
  std::vector<std::vector<NodeId>> users_;  ///< By node; no_node stands for being returned.
};

}  // namespace graphc
