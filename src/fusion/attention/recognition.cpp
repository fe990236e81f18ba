#include "fusion/attention/recognition.h"

#include <algorithm>
#include <cmath>
#include <utility>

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

template <typename T>
std::vector<T> with_last_two_swapped(std::vector<T> list) {
  std::swap(list.end()[-1], list.end()[-2]);
  return list;
}

bool keeps_last_axis(const std::vector<int64_t>& permutation) {
  return permutation.back() == std::ssize(permutation) - 1;
}

/// Whether a reshape leaves each matrix as it is.
bool keeps_matrices(const Shape& from, const Shape& to) {
  return from.size() >= 2 && keeps_rows(from, to) &&
         keeps_rows(with_last_two_swapped(from), with_last_two_swapped(to));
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

/// What `id` repeats along each row.
NodeId AttentionFinder::spread_over_rows(NodeId id, std::set<NodeId>& inner) const {
  const NodeId source = operand_of(Prim::broadcast, id);
  if (source == no_node) return no_node;
  inner.insert(id);
  return node(source).shape == with_last(without_last(node(id).shape, 1), {1}) ? source : no_node;
}

/// `x` if `id` is x - max(x).
NodeId AttentionFinder::unshifted(NodeId id, std::set<NodeId>& inner) const {
  const NodeId x = operand_of(Prim::sub, id);
  if (x == no_node) return no_node;
  std::set<NodeId> own = {id};
  if (row_total_of(Prim::reduce_max, spread_over_rows(node(id).operands[1], own), own) != x)
    return no_node;
  inner.merge(own);
  return x;
}

/// `x` if `id` is exp(x - max(x)) over the sum of that.
NodeId AttentionFinder::softmax_operand(NodeId id, std::set<NodeId>& inner) const {
  const Prim prim = node(id).prim;
  if ((prim != Prim::mul && prim != Prim::div) || node(id).dtype != DType::f32) return no_node;
  const NodeId weights = node(id).operands[0];
  NodeId total = spread_over_rows(node(id).operands[1], inner);
  if (prim == Prim::mul) {
    const NodeId one = operand_of(Prim::div, total);
    if (one == no_node || node(one).prim != Prim::constant || node(one).real() != 1) return no_node;
    inner.insert(total);
    total = node(total).operands[1];
  }
  const NodeId scores = unshifted(operand_of(Prim::exp, weights), inner);
  if (scores == no_node || row_total_of(Prim::reduce_sum, total, inner) != weights) return no_node;
  inner.insert({id, weights});
  // Some programs subtract the maximum themselves before a softmax, which changes nothing.
  const NodeId earlier = unshifted(scores, inner);
  return earlier == no_node ? scores : earlier;
}

NodeId AttentionFinder::uncast(NodeId id) const {
  while (node(id).prim == Prim::cast && is_float(node(node(id).operands[0]).dtype))
    id = node(id).operands[0];
  return id;
}

std::optional<AttentionPattern::Mask> AttentionFinder::mask_that_writes(double value,
                                                                        NodeId id) const {
  if (node(id).prim != Prim::select) return std::nullopt;
  for (const bool hides : {true, false}) {
    const Node& fill = node(node(id).operands[hides ? 1 : 2]);
    if (fill.prim == Prim::constant && fill.real() == value)
      return AttentionPattern::Mask{node(id).operands[0], hides};
  }
  return std::nullopt;
}

/// Goes back from the second product to what must be a softmax.
bool AttentionFinder::trace_probabilities(AttentionPattern& pattern,
                                          std::set<NodeId>& inner) const {
  const Node& second = node(pattern.second);
  // Up to the transpose that undoes it, each view is noted as it would be of the transposed tensor.
  bool is_transposed = pattern.is_transposed;
  bool has_whole_rows = true;
  NodeId at = second.operands[is_transposed ? 1 : 0];
  for (;;) {
    const Node& value = node(at);
    if (value.dtype != DType::f32 && value.dtype != second.dtype) return false;
    size_t operand = 0;
    if (const std::optional<double> factor = constant_factor(value, graph_.nodes)) {
      pattern.factor *= *factor;
    } else if (const auto mask = mask_that_writes(0, at)) {
      if (pattern.zeroed || !has_whole_rows) return false;
      pattern.zeroed = mask;
      operand = mask->hides ? 2 : 1;
    } else if (value.prim == Prim::reshape || value.prim == Prim::broadcast ||
               value.prim == Prim::transpose) {
      const Shape& from = node(value.operands[0]).shape;
      ViewStep view = ViewStep::of(value);
      if (is_transposed) view.shape = with_last_two_swapped(view.shape);
      if (value.prim == Prim::transpose) {
        if (std::exchange(is_transposed, false))
          view.permutation = with_last_two_swapped(view.permutation);
        if (!keeps_last_axis(view.permutation)) return false;
      } else if (value.prim == Prim::reshape) {
        if (is_transposed && !keeps_matrices(from, value.shape)) return false;
        has_whole_rows = has_whole_rows && keeps_rows(from, value.shape);
      }
      if (pattern.zeroed) return false;
      pattern.views.insert(pattern.views.begin(), std::move(view));
    } else if (value.prim != Prim::cast) {
      break;
    }
    inner.insert(at);
    at = value.operands[operand];
  }
  pattern.probabilities = at;
  return !is_transposed;
}

/// Whether `id` follows element by element from the pattern's first product, which is the first
/// that it meets.
bool AttentionFinder::trace_scores(NodeId id, int depth, bool passes_transposes,
                                   AttentionPattern& pattern, std::set<NodeId>& failed) const {
  if (pattern.chain.contains(id)) return true;
  if (depth == longest_chain || failed.contains(id) ||
      order_.block_of[id] != order_.block_of[pattern.second])
    return false;
  const Node& value = node(id);
  const auto trace = [&](NodeId operand) {
    return trace_scores(operand, depth + 1, passes_transposes, pattern, failed);
  };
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
    follows = may_repeat_nothing && trace(value.operands[0]);
  } else if (value.prim == Prim::transpose) {
    follows = passes_transposes && keeps_last_axis(value.ints) && trace(value.operands[0]);
  } else if (value.prim == Prim::reshape || family_of(value.prim) == Family::elementwise) {
    for (const NodeId operand : value.operands) follows = trace(operand) || follows;
  }
  (follows ? pattern.chain : failed).insert(id);
  return follows;
}

std::optional<AttentionPattern> AttentionFinder::ending_at(NodeId matmul) const {
  std::optional<AttentionPattern> pattern = completed({.second = matmul});
  return pattern ? pattern : completed({.second = matmul, .is_transposed = true});
}

std::optional<AttentionPattern> AttentionFinder::completed(AttentionPattern pattern) const {
  const NodeId matmul = pattern.second;
  std::set<NodeId> inner;
  if (!trace_probabilities(pattern, inner)) return std::nullopt;
  pattern.scores = softmax_operand(pattern.probabilities, inner);
  if (pattern.scores == no_node ||
      (pattern.zeroed && pattern.zeroed != mask_that_writes(-HUGE_VAL, uncast(pattern.scores))))
    return std::nullopt;
  // Of two products that are added, a transposed one is more likely a bias for relative positions.
  const auto finds_first_product = [&](bool passes_transposes) {
    std::set<NodeId> failed;
    return trace_scores(pattern.scores, 0, passes_transposes, pattern, failed);
  };
  if (!finds_first_product(false) && !finds_first_product(true)) return std::nullopt;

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
      inner.contains(node(matmul).operands[pattern.is_transposed ? 0 : 1])) {
    pattern.obstacle =
        "attention is not one kernel, as its scores or probabilities are needed elsewhere too";
  } else if (!is_head_width(node(first.operands[0]).shape.back()) ||
             !is_head_width(node(matmul).shape.end()[pattern.is_transposed ? -2 : -1])) {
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
