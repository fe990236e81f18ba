#include "fusion/graph_editor.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace graphc {

NodeIdentity identity_of(const Node& node) {
  return {node.prim, node.dtype, node.operands, node.shape, node.ints, node.dims, node.bits};
}

void GraphEditor::work_at(NodeId id) {
  block_ = order_.block_of[id];
  source_ = graph_.nodes[id].source;
}

NodeId GraphEditor::add(Node node) {
  const auto [entry, is_new] =
      added_.try_emplace({block_, identity_of(node)}, static_cast<NodeId>(graph_.nodes.size()));
  if (is_new) {
    node.source = source_;
    graph_.nodes.push_back(std::move(node));
    graph_.blocks[block_].nodes.push_back(entry->second);
  }
  return entry->second;
}

void GraphEditor::replace(NodeId id, NodeId value) {
  Node& old = graph_.nodes[id];
  old = {.prim = Prim::reshape,
         .dtype = old.dtype,
         .shape = old.shape,
         .operands = {value},
         .source = old.source};
}

NodeId GraphEditor::constant(DType type, double value, Shape to) {
  const auto bits = std::bit_cast<int64_t>(round_to(type, value));
  return add({.prim = Prim::constant, .dtype = type, .shape = std::move(to), .bits = bits});
}

NodeId GraphEditor::size(const Dim& value, Shape to) {
  if (!value.is_constant()) return add({Prim::size, DType::i64, std::move(to), {}, {}, {value}});
  return add({Prim::constant, DType::i64, std::move(to), {}, {}, {}, value.constant()});
}

NodeId GraphEditor::apply(Prim prim, std::vector<NodeId> operands) {
  const NodeId last = operands.back();
  const DType type = is_comparison(prim) ? DType::boolean : dtype(last);
  return add({prim, type, shape(last), std::move(operands)});
}

NodeId GraphEditor::reduce(Prim prim, NodeId x, int64_t axis) {
  Shape to = shape(x);
  to[axis] = 1;
  return add({prim, dtype(x), std::move(to), {x}, {axis}});
}

NodeId GraphEditor::cast(NodeId x, DType to) {
  return dtype(x) == to ? x : add({Prim::cast, to, shape(x), {x}});
}

NodeId GraphEditor::copy(NodeId x) { return add({Prim::copy, dtype(x), shape(x), {x}}); }

NodeId GraphEditor::reshape(NodeId x, Shape to) {
  x = storage_of(graph_, x);
  return shape(x) == to ? x : add({Prim::reshape, dtype(x), std::move(to), {x}});
}

NodeId GraphEditor::broadcast(NodeId x, Shape to) {
  return shape(x) == to ? x : add({Prim::broadcast, dtype(x), std::move(to), {x}});
}

NodeId GraphEditor::transpose(NodeId x, std::vector<int64_t> permutation) {
  const Shape from = shape(x);
  Shape to;
  std::vector<int64_t> moved;
  for (const int64_t axis : permutation) {
    to.push_back(from[axis]);
    if (from[axis] != 1) moved.push_back(axis);
  }
  if (std::is_sorted(moved.begin(), moved.end())) return reshape(x, std::move(to));
  if (const Node inner = node(x); inner.prim == Prim::transpose) {
    for (int64_t& axis : permutation) axis = inner.ints[axis];
    return transpose(inner.operands[0], std::move(permutation));
  }
  return add({Prim::transpose, dtype(x), std::move(to), {x}, std::move(permutation)});
}

NodeId GraphEditor::slice(NodeId x, size_t axis, const Dim& start, const Dim& count, int64_t step) {
  Node part{Prim::slice, dtype(x), shape(x), {x}};
  if (count == part.shape[axis] && (count == 1 || (start == 0 && step == 1))) return x;
  part.ints.assign(part.shape.size(), 1);
  part.dims.assign(part.shape.size(), 0);
  part.shape[axis] = count;
  part.ints[axis] = step;
  part.dims[axis] = start;
  return add(std::move(part));
}

NodeId GraphEditor::window(NodeId x, size_t axis, const Dim& count, const Dim& size, int64_t stride,
                           int64_t dilation) {
  Shape to = shape(x);
  to[axis] = count;
  to.push_back(size);
  if (size == 1) return reshape(slice(x, axis, 0, count, stride), std::move(to));
  return add(
      {Prim::window, dtype(x), std::move(to), {x}, {static_cast<int64_t>(axis), stride, dilation}});
}

NodeId GraphEditor::pad(NodeId x, size_t axis, const Dim& start, const Dim& extent, int64_t step) {
  Node padded{Prim::insert, dtype(x), shape(x)};
  if (padded.shape[axis] == extent) return x;
  padded.shape[axis] = extent;
  padded.ints.assign(padded.shape.size(), 1);
  padded.dims.assign(padded.shape.size(), 0);
  padded.ints[axis] = step;
  padded.dims[axis] = start;
  padded.operands = {constant(padded.dtype, 0, padded.shape), x};
  return add(std::move(padded));
}

std::vector<NodeId> find_sole_users(const Graph& graph, const LiveOrder& order) {
  constexpr NodeId many = -2;
  std::vector<NodeId> sole_user(graph.nodes.size(), no_node);
  const auto use = [&](NodeId used, NodeId user) {
    sole_user[used] = sole_user[used] == no_node ? user : many;
  };
  for (const NodeId id : returned_nodes(graph)) use(id, many);
  for (const Block& block : graph.blocks) {
    for (const NodeId id : block.yields) use(id, many);
  }
  for (size_t i = order.nodes.size(); i-- > 0;) {
    const NodeId id = order.nodes[i];
    // The caller may have made it dead since the order was found.
    if (sole_user[id] == no_node && is_fusible(graph.nodes[id].prim)) continue;
    for (const NodeId operand : graph.nodes[id].operands) use(operand, id);
  }
  return sole_user;
}

}  // namespace graphc
