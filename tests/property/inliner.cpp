#include "inliner.h"

#include <utility>

#include "workshop.h"

namespace graphc::property {

Inliner::Inliner(const Graph& graph, const std::map<NodeId, NodeId>& definitions)
    : graph_(graph), definitions_(definitions) {
  for (const NamedNode& input : graph.inputs) whole_.inputs.push_back(add(input.node));
  for (const NamedNode& weight : graph.parameters) whole_.inputs.push_back(add(weight.node));
  for (const NamedNode& output : graph.outputs) whole_.outputs.push_back(add(output.node));
}

NodeId Inliner::append(Node node) {
  whole_.nodes.push_back(std::move(node));
  return static_cast<NodeId>(whole_.nodes.size() - 1);
}

NodeId Inliner::add(NodeId id) {
  if (const auto known = added_.find(id); known != added_.end()) return known->second;
  if (definitions_.contains(id)) return add(definitions_.at(id));
  Node node = graph_.nodes[id];
  if (node.prim == Prim::literal) {
    literals_.push_back(graph_.literals[node.bits]);
    whole_.inputs.push_back(static_cast<NodeId>(whole_.nodes.size()));
    node = {Prim::input, node.dtype, node.shape};
  }
  if (node.prim == Prim::result) {
    node = {Prim::reshape, node.dtype, node.shape, {result_of(node)}};
  } else {
    for (NodeId& operand : node.operands) operand = add(operand);
  }
  return added_[id] = append(node);
}

NodeId Inliner::choose(NodeId condition, NodeId if_true, NodeId if_false) {
  const Node like = whole_.nodes[if_true];
  condition = append({Prim::reshape, DType::boolean, Shape(like.shape.size(), 1), {condition}});
  condition = append({Prim::broadcast, DType::boolean, like.shape, {condition}});
  return append({Prim::select, like.dtype, like.shape, {condition, if_true, if_false}});
}

NodeId Inliner::result_of(const Node& result) {
  const NodeId step = result.operands[0];
  if (graph_.nodes[step].prim == Prim::loop) return unroll(step).at(result.bits);
  std::vector<NodeId> yields;
  for (const BlockId block : graph_.call_of(step).blocks) {
    yields.push_back(add(graph_.blocks[block].yields.at(result.bits)));
  }
  if (graph_.nodes[step].prim == Prim::call) return yields.at(0);
  return choose(add(graph_.nodes[step].operands[0]), yields[0], yields[1]);
}

std::vector<NodeId> Inliner::unroll(NodeId loop) {
  const Block& body = graph_.blocks[graph_.call_of(loop).blocks[0]];
  std::vector<NodeId> state;  // The condition, and then the values.
  for (const NodeId operand : graph_.nodes[loop].operands) state.push_back(add(operand));
  for (int64_t turn = 0; turn < most_turns; ++turn) {
    const std::map<NodeId, NodeId> outside = added_;
    for (size_t i = 0; i < body.arguments.size(); ++i) added_[body.arguments[i]] = state[i + 1];
    const NodeId runs = state[0];
    for (size_t i = 0; i < state.size(); ++i)
      state[i] = choose(runs, add(body.yields[i]), state[i]);
    added_ = outside;
  }
  return {state.begin() + 1, state.end()};
}

}  // namespace graphc::property
