#include "fusion/products/product_cuts.h"

#include <algorithm>

#include "fusion/graph_editor.h"
#include "graph/product.h"
#include "kernel/anchor.h"
#include "kernel/operand_views.h"
#include "kernel/size_estimate.h"

namespace graphc {
namespace {

/// No tile is wider, so up to here each element of the other operand is fetched just once.
constexpr int64_t widest_single_pass = 128;
constexpr int most_prologue_instructions = 4;
/// Longer chains of views are cut, which bounds a kernel's index arithmetic and its parameters.
constexpr int most_views = 48;

class OperandCutter {
public:
  OperandCutter(const Graph& graph, const LiveOrder& order)
      : graph_(graph), sole_user_(find_sole_users(graph, order)) {}

  void visit_product(const Node& product) {
    // An attention computes its scores itself, and fetches each query just once.
    const bool is_plain = is_leading_product(product) && !is_attention(product);
    for (size_t side = is_plain ? 0 : 1; side < 2; ++side) {
      const Dim& readers = node(product.operands[1 - side]).shape[side == 0 ? 2 : 1];
      views_left_ = most_views;
      visit(product.operands[side],
            readers.is_constant() && readers.constant() <= widest_single_pass);
    }
  }

  std::vector<NodeId> stored;

private:
  const Node& node(NodeId id) const { return graph_.nodes[id]; }

  void visit(NodeId id, bool is_read_once) {
    const Node& value = node(id);
    if (value.prim == Prim::constant) return;
    const std::vector<NodeId> viewed = viewed_operands(value, graph_.nodes);
    if (!viewed.empty() && --views_left_ > 0) {
      const bool repeats = value.prim == Prim::window || value.prim == Prim::broadcast;
      for (const NodeId operand : viewed) visit(operand, is_read_once && !repeats);
      return;
    }
    std::vector<NodeId> sources;
    int instructions = 0;
    if (!is_read_once || !gather_prologue(id, instructions, sources) ||
        !reads_no_more(value, sources)) {
      sources = {id};
    }
    stored.insert(stored.end(), sources.begin(), sources.end());
  }

  /// False if it is too much, or if the kernel that gives its operand can compute it for nothing.
  bool gather_prologue(NodeId id, int& instructions, std::vector<NodeId>& sources) const {
    const Node& value = node(id);
    if (value.prim == Prim::constant) return true;
    const bool is_first = instructions == 0;
    if (value.prim == Prim::broadcast && !is_first) {
      sources.push_back(value.operands[0]);
      return true;
    }
    const bool is_arithmetic =
        family_of(value.prim) == Family::elementwise && value.prim != Prim::copy;
    if (sole_user_[id] < 0 || !(is_arithmetic || value.prim == Prim::reshape)) {
      sources.push_back(id);
      return !is_first && (sole_user_[id] < 0 || !is_fusible(value.prim));
    }
    instructions += std::max(instruction_cost(value.prim), 1);
    return instructions <= most_prologue_instructions &&
           std::all_of(value.operands.begin(), value.operands.end(), [&](NodeId operand) {
             return gather_prologue(operand, instructions, sources);
           });
  }

  bool reads_no_more(const Node& value, const std::vector<NodeId>& sources) const {
    double elements = 0;
    for (const NodeId source : sources) elements += estimated_elements(node(source).shape);
    return elements <= 1.25 * estimated_elements(value.shape);
  }

  const Graph& graph_;
  std::vector<NodeId> sole_user_;
  int views_left_ = 0;
};

bool gives_sums(const Node& node, const Graph& graph) {
  return is_leading_product(node) || adds_up_pieces(node, graph.nodes);
}

}  // namespace

std::vector<NodeId> stored_operands(const Graph& graph, const LiveOrder& order) {
  OperandCutter cutter(graph, order);
  for (const NodeId id : order.nodes) {
    if (graph.nodes[id].prim == Prim::product) cutter.visit_product(graph.nodes[id]);
  }
  return std::move(cutter.stored);
}

std::vector<bool> find_scores(const Graph& graph, const LiveOrder& order) {
  std::vector<bool> is_score(graph.nodes.size());
  for (const NodeId id : order.nodes) {
    const Node& node = graph.nodes[id];
    is_score[id] = node.prim == Prim::product
                       ? !is_leading_product(node)
                       : std::any_of(node.operands.begin(), node.operands.end(),
                                     [&](NodeId operand) { return is_score[operand]; });
  }
  return is_score;
}

std::vector<NodeId> epilogue_ends(const Graph& graph, const LiveOrder& order,
                                  const std::vector<bool>& shared,
                                  const std::vector<bool>& is_cut) {
  const std::vector<bool> is_score = find_scores(graph, order);
  std::vector<bool> is_read_elsewhere = shared;
  for (const NodeId id : order.nodes) {
    const Node& node = graph.nodes[id];
    for (size_t k = 0; k < node.operands.size(); ++k) {
      if (is_score[id] || !reads_in_place(node, k) || family_of(node.prim) == Family::movement) {
        is_read_elsewhere[node.operands[k]] =
            is_read_elsewhere[node.operands[k]] || node.prim != Prim::reshape;
      }
    }
  }
  // By node of an epilogue: the latest value on the way to it that takes the least memory.
  std::vector<NodeId> smallest(graph.nodes.size(), no_node);
  std::vector<NodeId> ends;
  for (const NodeId id : order.nodes) {
    const Node& node = graph.nodes[id];
    if (is_score[id]) continue;
    if (gives_sums(node, graph)) {
      smallest[id] = id;
    } else if (family_of(node.prim) == Family::elementwise || node.prim == Prim::reshape) {
      for (const NodeId operand : node.operands) {
        const NodeId before = smallest[operand];
        if (before == no_node || order.block_of[operand] != order.block_of[id]) continue;
        // The sums are rounded before they can reach memory.
        if (node.prim == Prim::cast && gives_sums(graph.nodes[operand], graph) &&
            is_narrow_float(node.dtype))
          ends.push_back(id);
        const bool is_wider =
            is_narrow_float(graph.nodes[before].dtype) && dtype_size(node.dtype) > 2;
        if (smallest[id] == no_node || !is_wider) smallest[id] = is_wider ? before : id;
      }
    }
    if (smallest[id] == no_node || !(is_read_elsewhere[id] || is_cut[id])) continue;
    if (is_cut[id] && gives_sums(node, graph) && !is_read_elsewhere[id]) continue;
    if (!is_cut[id]) ends.push_back(smallest[id]);
    smallest[id] = no_node;
  }
  return ends;
}

}  // namespace graphc
