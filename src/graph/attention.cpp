#include "graph/attention.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "graph/product.h"

namespace graphc {
namespace {

class Speller {
public:
  explicit Speller(std::vector<Node>& nodes) : nodes_(nodes) {}

  NodeId spell(Node attention) {
    const NodeId scores = attention.operands[0];
    const Shape shape = nodes_[scores].shape;
    const Shape rows = {shape[0], shape[1], 1};
    const bool is_partial = has_flag(attention, ProductFlag::partial);
    const NodeId largest = add({Prim::reduce_max, DType::f32, rows, {scores}, {2}});
    // A piece of a row may be masked throughout although the row is not.
    const NodeId reference =
        is_partial
            ? combine(Prim::max, largest, constant(std::numeric_limits<float>::lowest(), rows))
            : largest;
    NodeId weights =
        add({Prim::exp, DType::f32, shape, {combine(Prim::sub, scores, spread(reference, shape))}});
    const NodeId total = add({Prim::reduce_sum, DType::f32, rows, {weights}, {2}});
    if (!is_partial) weights = combine(Prim::div, weights, spread(total, shape));

    const DType rounded = nodes_[attention.operands[1]].dtype;
    attention.operands[0] =
        rounded == DType::f32 ? weights : add({Prim::cast, rounded, shape, {weights}});
    attention.bits &= static_cast<int64_t>(ProductFlag::tf32);
    const Shape result = attention.shape;
    const NodeId sums = add(std::move(attention));
    if (!is_partial) return sums;

    const Shape matrices = {shape[0], shape[1], nodes_[nodes_[sums].operands[1]].shape[2]};
    const NodeId statistics = add({Prim::concat,
                                   DType::f32,
                                   {shape[0], shape[1], attention_statistics},
                                   {largest, total},
                                   {2}});
    const NodeId whole = add({Prim::reshape, DType::f32, matrices, {sums}});
    const NodeId joined = add({Prim::insert,
                               DType::f32,
                               matrices,
                               {whole, statistics},
                               {1, 1, 1},
                               {0, 0, matrices[2] - attention_statistics}});
    return add({Prim::reshape, DType::f32, result, {joined}});
  }

private:
  NodeId add(Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<NodeId>(nodes_.size() - 1);
  }
  NodeId constant(double value, const Shape& shape) {
    return add({.prim = Prim::constant,
                .dtype = DType::f32,
                .shape = shape,
                .bits = std::bit_cast<int64_t>(value)});
  }
  NodeId spread(NodeId x, const Shape& shape) {
    return add({Prim::broadcast, DType::f32, shape, {x}});
  }
  NodeId combine(Prim prim, NodeId a, NodeId b) {
    return add({prim, DType::f32, nodes_[a].shape, {a, b}});
  }

  std::vector<Node>& nodes_;
};

}  // namespace

Function without_attention(const Function& function) {
  if (std::none_of(function.nodes.begin(), function.nodes.end(), is_attention)) return function;
  Function spelled;
  std::vector<NodeId> renumbered;
  for (Node node : function.nodes) {
    for (NodeId& operand : node.operands) operand = renumbered[operand];
    if (is_attention(node)) {
      renumbered.push_back(Speller(spelled.nodes).spell(std::move(node)));
      continue;
    }
    if (node.prim == Prim::product) node.bits &= ~static_cast<int64_t>(ProductFlag::scores);
    renumbered.push_back(static_cast<NodeId>(spelled.nodes.size()));
    spelled.nodes.push_back(std::move(node));
  }
  for (const NodeId input : function.inputs) spelled.inputs.push_back(renumbered[input]);
  for (const NodeId output : function.outputs) spelled.outputs.push_back(renumbered[output]);
  return spelled;
}

}  // namespace graphc
