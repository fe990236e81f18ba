#include "fusion/precision/round_products.h"

#include <tuple>
#include <unordered_map>
#include <utility>

#include "fusion/graph_editor.h"
#include "fusion/precision/exact_values.h"
#include "fusion/precision/half_safety.h"
#include "fusion/setup/fixed_values.h"
#include "graph/product.h"
#include "kernel/size_estimate.h"

namespace graphc {
namespace {

/// Past this many views in a row, the last is rounded instead of what lies behind them.
constexpr int most_views = 64;

bool only_reorders(const Node& node) {
  return node.prim == Prim::reshape || node.prim == Prim::transpose;
}

class ProductRounder {
public:
  ProductRounder(Graph& graph, const LiveOrder& order, const FusionOptions& options, DType half)
      : graph_(graph),
        order_(order),
        half_(half),
        editor_(graph, order),
        safety_(find_half_safety(graph, order, options)),
        sole_user_(find_sole_users(graph, order)),
        is_constant_parameter_(find_constant_parameters(graph)) {}

  std::vector<NodeId> run() {
    std::vector<NodeId> widenings;
    for (const NodeId id : order_.nodes) {
      const Node node = editor_.node(id);
      if (safety_.is_rounded_product[id] && editor_.dtype(node.operands[1]) == DType::f32) {
        widenings.push_back(node.prim == Prim::matmul ? round_matmul(id) : round_convolution(id));
      } else if (is_embedding(id)) {
        widen_into(id, with_narrow_operands(id, 1, 0));
      }
    }
    return widenings;
  }

private:
  bool is_embedding(NodeId id) const {
    const Node& node = graph_.nodes[id];
    if (node.prim != Prim::gather || !safety_.tolerates_rounding[id]) return false;
    const NodeId table = storage_of(graph_, node.operands[0]);
    return table < std::ssize(is_constant_parameter_) && is_constant_parameter_[table] &&
           graph_.nodes[table].shape.size() == 2;
  }

  /// Makes every reader of `id` read `narrow`.
  void widen_into(NodeId id, NodeId narrow) {
    Node& old = graph_.nodes[id];
    old = {.prim = Prim::cast,
           .dtype = DType::f32,
           .shape = old.shape,
           .operands = {narrow},
           .source = old.source};
  }

  /// A 16-bit twin of the node, whose first `count` operands are rounded.
  NodeId with_narrow_operands(NodeId id, size_t count, int depth) {
    Node twin = editor_.node(id);
    for (size_t k = 0; k < count; ++k) twin.operands[k] = narrowed(twin.operands[k], id, depth + 1);
    if (is_float(twin.dtype)) twin.dtype = half_;
    editor_.work_at(id);
    return editor_.add(std::move(twin));
  }

  /// Whether to round what lies behind the node, so that a product still reads through it.
  bool is_transparent(NodeId id) const {
    const Node& node = graph_.nodes[id];
    if (node.prim == Prim::reshape || node.prim == Prim::copy) return true;
    if (family_of(node.prim) != Family::movement || node.prim == Prim::gather ||
        safety_.is_pinned[id]) {
      return false;
    }
    // No kernel of ours gives this tensor, so rounding all of it would be a pass of its own.
    const NodeId whole = storage_of(graph_, node.operands[0]);
    return node.prim != Prim::slice || is_fusible(graph_.nodes[whole].prim) ||
           is_constant_parameter_[whole] ||
           2 * estimated_elements(node.shape) >= estimated_elements(graph_.nodes[whole].shape);
  }

  NodeId narrowed(NodeId id, NodeId user, int depth) {
    Node node = editor_.node(id);
    if (node.prim == Prim::cast && editor_.dtype(node.operands[0]) == half_)
      return node.operands[0];
    if (!is_fusible(node.prim)) {
      editor_.work_at(user);
      return editor_.cast(id, half_);
    }
    if (const auto known = twins_.find(id); known != twins_.end()) return known->second;

    const bool is_for_all = safety_.may_be_stored_narrow[id];
    editor_.work_at(id);
    NodeId twin = no_node;
    if (node.prim == Prim::constant) {
      twin = editor_.constant(half_, node.real(), node.shape);
    } else if (depth < most_views && is_transparent(id)) {
      twin = with_narrow_operands(id, node.operands.size(), depth);
      if (is_for_all && node.prim == Prim::concat) widen_into(id, twin);
    } else if (is_for_all) {
      twin = editor_.cast(editor_.add(std::move(node)), half_);
      widen_into(id, twin);
    } else {
      twin = editor_.cast(id, half_);
    }
    return twins_[id] = twin;
  }

  /// The transposes that follow a product stay 16-bit, so that it can still absorb them. Returns
  /// the cast that comes after them.
  NodeId widen_result(NodeId id, NodeId twin) {
    NodeId last = id;
    NodeId last_twin = twin;
    for (NodeId at = sole_user_[id];
         at >= 0 && only_reorders(graph_.nodes[at]) && order_.block_of[at] == order_.block_of[id];
         at = sole_user_[at]) {
      Node view = editor_.node(at);
      const bool transposes = view.prim == Prim::transpose;
      view.dtype = half_;
      view.operands = {twin};
      editor_.work_at(at);
      twin = editor_.add(std::move(view));
      if (transposes) std::tie(last, last_twin) = std::pair(at, twin);
    }
    widen_into(last, last_twin);
    return last;
  }

  NodeId round_matmul(NodeId id) { return widen_result(id, with_narrow_operands(id, 2, 0)); }

  NodeId round_convolution(NodeId id) {
    const NodeId old_result = results_of(graph_, id).front();
    Node result = editor_.node(old_result);
    result.operands = {with_narrow_operands(id, graph_.nodes[id].operands.size(), 0)};
    result.dtype = half_;
    return widen_result(old_result, editor_.add(std::move(result)));
  }

  Graph& graph_;
  const LiveOrder& order_;
  DType half_;
  GraphEditor editor_;
  HalfSafety safety_;
  std::vector<NodeId> sole_user_;
  std::vector<bool> is_constant_parameter_;
  std::unordered_map<NodeId, NodeId> twins_;
};

/// The same view of the float32 sums; no_node if they do not lie behind it.
NodeId unrounded(GraphEditor& editor, NodeId id) {
  Node node = editor.node(id);
  if (node.prim == Prim::cast && editor.dtype(node.operands[0]) == DType::f32) {
    return node.operands[0];
  }
  if (!only_reorders(node) && node.prim != Prim::slice) return no_node;
  node.dtype = DType::f32;
  node.operands[0] = unrounded(editor, node.operands[0]);
  return node.operands[0] == no_node ? no_node : editor.add(std::move(node));
}

}  // namespace

bool round_products(Graph& graph, const LiveOrder& order, const FusionOptions& options,
                    std::vector<NodeId>& widenings) {
  const std::optional<DType> half = half_type_of(options.precision);
  if (half) widenings = ProductRounder(graph, order, options, *half).run();
  return half.has_value();
}

bool keep_sums_wide(Graph& graph, const LiveOrder& order, const std::vector<NodeId>& widenings) {
  GraphEditor editor(graph, order);
  for (const NodeId id : widenings) {
    if (order.position[id] < 0 || graph.nodes[id].prim != Prim::cast) continue;
    editor.work_at(id);
    const NodeId sums = unrounded(editor, graph.nodes[id].operands[0]);
    if (sums != no_node) editor.replace(id, sums);
  }
  return !widenings.empty();
}

bool allow_tf32(Graph& graph, const LiveOrder& order, const FusionOptions& options) {
  if (options.precision != Precision::tf32) return false;
  const std::vector<bool> is_exact = find_exact_values(graph, order);
  for (const NodeId id : order.nodes) {
    Node& node = graph.nodes[id];
    // Attention's left operand, the scores, is float32 in any case. Its two products round alike.
    if (node.prim == Prim::product && graph.nodes[node.operands[1]].dtype == DType::f32 &&
        !keeps_float32(node, options) && (!is_exact[id] || is_attention(node))) {
      node.bits |= static_cast<int64_t>(ProductFlag::tf32);
    }
  }
  return true;
}

}  // namespace graphc
