#include "fusion/attention/recognition.h"

#include <algorithm>
#include <cmath>

namespace graphc {
namespace {

constexpr int longest_chain = 48;
constexpr int64_t widest_head = 256;

bool is_head_width(const Dim& width) {
  return width.is_constant() && width.constant() > 0 && width.constant() <= widest_head;
}

/// If the node is its first operand times a finite number.
std::optional<double> constant_factor(const Node& node, const std::vector<Node>& nodes) {
  if (node.prim != Prim::mul && node.prim != Prim::fma) return std::nullopt;
  const Node& factor = nodes[node.operands[1]];
  const Node& addend = nodes[node.operands.back()];
  const bool adds_nothing =
      node.prim == Prim::mul || (addend.prim == Prim::constant && addend.real() == 0);
  if (factor.prim != Prim::constant || !std::isfinite(factor.real()) || !adds_nothing)
    return std::nullopt;
  return factor.real();
}

}  // namespace

AttentionFinder::AttentionFinder(const Graph& graph, const LiveOrder& order)
    : graph_(graph), order_(order), users_(graph.nodes.size()) {
  for (const NodeId id : order.nodes) {
    for (const NodeId operand : node(id).operands) users_[operand].push_back(id);
  }
  for (const NodeId id : returned_nodes(graph)) users_[id].push_back(no_node);
  for (const Block& block : graph.blocks) {
    for (const NodeId id : block.yields) users_[id].push_back(no_node);
  }
}

NodeId AttentionFinder::operand_of(Prim prim, NodeId id, size_t position) const {
  return id != no_node && node(id).prim == prim ? node(id).operands[position] : no_node;
}

/// What `id` is a reduction of, over the last axis. Adds the nodes on the way to `inner`.
NodeId AttentionFinder::row_total_of(Prim reduction, NodeId id, std::set<NodeId>& inner) const {
  // A softmax that is spelled out may drop the reduced axis and put it back.
  for (; id != no_node && node(id).prim == Prim::reshape; id = node(id).operands[0])
    inner.insert(id);
  const NodeId reduced = operand_of(reduction, id);
  if (reduced == no_node || node(id).ints != std::vector<int64_t>{std::ssize(node(id).shape) - 1})
    return no_node;
  inner.insert(id);
  return reduced;
}

/// `x` if `id` is exp(x - max(x)) over the sum of that.
NodeId AttentionFinder::softmax_operand(NodeId id, std::set<NodeId>& inner) const {
  const Prim prim = node(id).prim;
  if ((prim != Prim::mul && prim != Prim::div) || node(id).dtype != DType::f32) return no_node;
  const auto per_row = [&](NodeId spread) {
    const NodeId source = operand_of(Prim::broadcast, spread);
    if (source == no_node) return no_node;
    Shape rows = node(spread).shape;
    rows.back() = 1;
    inner.insert(spread);
    return node(source).shape == rows ? source : no_node;
  };
  const NodeId weights = node(id).operands[0];
  NodeId total = per_row(node(id).operands[1]);
  if (prim == Prim::mul) {
    const NodeId one = operand_of(Prim::div, total);
    if (one == no_node || node(one).prim != Prim::constant || node(one).real() != 1) return no_node;
    inner.insert(total);
    total = node(total).operands[1];
  }
  const NodeId shifted = operand_of(Prim::exp, weights);
  const NodeId scores = operand_of(Prim::sub, shifted);
  if (scores == no_node || row_total_of(Prim::reduce_sum, total, inner) != weights ||
      row_total_of(Prim::reduce_max, per_row(node(shifted).operands[1]), inner) != scores) {
    return no_node;
  }
  inner.insert({id, weights, shifted});
  return scores;
}

/// Whether `id` follows element by element from the pattern's first product, which is the first
/// that it meets.
bool AttentionFinder::trace_scores(NodeId id, int depth, AttentionPattern& pattern,
                                   std::set<NodeId>& failed) const {
  if (pattern.chain.contains(id)) return true;
  if (depth == longest_chain || failed.contains(id) ||
      order_.block_of[id] != order_.block_of[pattern.second])
    return false;
  const Node& value = node(id);
  bool follows = false;
  if (value.prim == Prim::matmul && pattern.first == no_node) {
    pattern.first = id;
    follows = true;
  } else if (value.prim == Prim::broadcast) {
    // Only one that is there for unknown dims, and so as a rule repeats nothing.
    const Shape& from = node(value.operands[0]).shape;
    const bool may_repeat_nothing = std::equal(
        from.begin(), from.end(), value.shape.begin(),
        [](const Dim& a, const Dim& b) { return a == b || !a.is_constant() || !b.is_constant(); });
    follows = may_repeat_nothing && trace_scores(value.operands[0], depth + 1, pattern, failed);
  } else if (value.prim == Prim::reshape || family_of(value.prim) == Family::elementwise) {
    for (const NodeId operand : value.operands)
      follows = trace_scores(operand, depth + 1, pattern, failed) || follows;
  }
  (follows ? pattern.chain : failed).insert(id);
  return follows;
}

std::optional<AttentionPattern> AttentionFinder::ending_at(NodeId matmul) const {
  AttentionPattern pattern{.second = matmul};
  std::set<NodeId> inner;
  NodeId at = node(matmul).operands[0];
  for (;; at = node(at).operands[0]) {
    const Prim prim = node(at).prim;
    if (const std::optional<double> factor = constant_factor(node(at), graph_.nodes)) {
      pattern.factor *= *factor;
    } else if (prim == Prim::reshape || prim == Prim::broadcast) {
      pattern.views.insert(pattern.views.begin(), at);
    } else if (prim != Prim::cast) {
      break;
    }
    inner.insert(at);
    const bool only_rounds = node(at).dtype == DType::f32 || node(at).dtype == node(matmul).dtype;
    if (!only_rounds) return std::nullopt;
  }
  pattern.probabilities = at;
  pattern.scores = softmax_operand(at, inner);
  std::set<NodeId> failed;
  if (pattern.scores == no_node || !trace_scores(pattern.scores, 0, pattern, failed))
    return std::nullopt;

  inner.insert(pattern.chain.begin(), pattern.chain.end());
  const auto is_needed_elsewhere = [&](NodeId id) {
    return order_.block_of[id] != order_.block_of[matmul] ||
           std::any_of(users_[id].begin(), users_[id].end(),
                       [&](NodeId user) { return user != matmul && !inner.contains(user); });
  };
  for (const NodeId id : inner) {
    if (node(id).prim != Prim::reshape && node(id).source >= 0)
      pattern.sources.insert(node(id).source);
  }
  const Node& first = node(pattern.first);
  // The kernel skips only the roundings that come with the products' own dtype.
  const auto rounds_on_purpose = [&](NodeId id) {
    return is_narrow_float(node(id).dtype) && node(id).dtype != first.dtype;
  };
  if (std::any_of(inner.begin(), inner.end(), is_needed_elsewhere) ||
      inner.contains(node(matmul).operands[1])) {
    pattern.obstacle =
        "attention is not one kernel, as its scores or probabilities are needed elsewhere too";
  } else if (!is_head_width(node(first.operands[0]).shape.back()) ||
             !is_head_width(node(matmul).shape.back())) {
    pattern.obstacle = "attention is one kernel only for heads of a known width up to 256";
  } else if (first.dtype != node(matmul).dtype || first.dtype == DType::f64) {
    pattern.obstacle =
        "attention is one kernel only if both products have one dtype, of at most 32 bits";
  } else if (std::ranges::any_of(pattern.chain, rounds_on_purpose)) {
    pattern.obstacle = "attention is not one kernel, as its scores are rounded to another dtype";
  }
  return pattern;
}

}  // namespace graphc
