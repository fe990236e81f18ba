#include "fusion/attention/score_views.h"

#include <algorithm>

namespace graphc {
namespace {

bool is_view(const Node& node) {
  return node.prim == Prim::reshape || node.prim == Prim::broadcast;
}

Shape without_last(Shape shape, size_t count) {
  shape.resize(shape.size() - count);
  return shape;
}

Shape with_last(Shape shape, const Shape& more) {
  shape.insert(shape.end(), more.begin(), more.end());
  return shape;
}

std::vector<NodeId> before(NodeId view, std::vector<NodeId> views) {
  views.insert(views.begin(), view);
  return views;
}

}  // namespace

ScoreViews::ScoreViews(GraphEditor& editor, const AttentionPattern& pattern)
    : editor_(editor), pattern_(pattern) {
  const Shape shape = editor.shape(editor.node(pattern.second).operands[0]);
  matrices_ = {element_count(without_last(shape, 2)), shape[shape.size() - 2], shape.back()};
}

std::optional<ScoreViews::Operands> ScoreViews::operands() {
  std::optional<Operands> found;
  return collect_operands(pattern_.scores, pattern_.views, found) ? found : std::nullopt;
}

/// Every path from the scores to the first product must ask the same of its operands.
bool ScoreViews::collect_operands(NodeId id, const Views& views, std::optional<Operands>& found) {
  if (!pattern_.chain.contains(id) || !visited_.insert({id, views}).second) return true;
  if (id == pattern_.first) {
    const std::optional<Operands> own = through(views);
    if (!found) found = own;
    return own && own == found;
  }
  const Node node = editor_.node(id);
  return std::all_of(node.operands.begin(), node.operands.end(), [&](NodeId operand) {
    return collect_operands(operand, is_view(node) ? before(id, views) : views, found);
  });
}

std::optional<ScoreViews::Operands> ScoreViews::through(const Views& views) {
  const Node first = editor_.node(pattern_.first);
  NodeId queries = first.operands[0];
  NodeId keys = first.operands[1];
  const Dim width = editor_.shape(queries).back();
  Shape from = first.shape;
  for (const NodeId id : views) {
    const Node view = editor_.node(id);
    const Shape& to = view.shape;
    if (to.size() < 2) return std::nullopt;
    const Shape batch = without_last(to, 2);
    const Shape key_batch = without_last(editor_.shape(keys), 2);
    const bool keys_follow = key_batch == without_last(from, 2);
    if (view.prim == Prim::broadcast) {
      if (!keys_follow) return std::nullopt;
      queries = editor_.broadcast(queries, with_last(without_last(to, 1), {width}));
      keys = editor_.broadcast(keys, with_last(batch, {width, to.back()}));
    } else {
      // Dims that are spelled differently are equal if all the others are.
      if (to.back() != from.back() &&
          element_count(without_last(to, 1)) != element_count(without_last(from, 1)))
        return std::nullopt;
      const bool keeps_batch = element_count(batch) == element_count(key_batch) ||
                               (keys_follow && to[to.size() - 2] == from[from.size() - 2]);
      queries = editor_.reshape(queries, with_last(without_last(to, 1), {width}));
      keys = editor_.reshape(keys, with_last(keeps_batch ? batch : key_batch, {width, to.back()}));
    }
    from = to;
  }
  if (element_count(without_last(editor_.shape(keys), 2)) != matrices_[0]) return std::nullopt;
  return Operands{editor_.reshape(queries, {matrices_[0], matrices_[1], width}),
                  editor_.reshape(keys, {matrices_[0], width, matrices_[2]})};
}

NodeId ScoreViews::scores(NodeId product, const std::function<NodeId(NodeId)>& finish) {
  return rebuild(pattern_.scores, pattern_.views, product, finish);
}

NodeId ScoreViews::rebuild(NodeId id, const Views& views, NodeId product,
                           const std::function<NodeId(NodeId)>& finish) {
  if (id == pattern_.first) return product;
  if (const auto known = rebuilt_.find({id, views}); known != rebuilt_.end()) return known->second;
  Node node = editor_.node(id);
  const DType dtype = is_narrow_float(node.dtype) ? DType::f32 : node.dtype;
  NodeId made = id;
  if (node.prim != Prim::constant && !pattern_.chain.contains(id)) {
    for (const NodeId view : views) {
      const Shape to = editor_.shape(view);
      made = editor_.node(view).prim == Prim::reshape ? editor_.reshape(made, to)
                                                      : editor_.broadcast(made, to);
    }
    made = editor_.cast(finish(editor_.reshape(made, matrices_)), dtype);
  } else if (is_view(node)) {
    made = rebuild(node.operands[0], before(id, views), product, finish);
  } else {
    for (NodeId& operand : node.operands) operand = rebuild(operand, views, product, finish);
    node.shape = editor_.shape(product);
    node.dtype = dtype;
    made = node.prim == Prim::cast ? editor_.cast(node.operands[0], dtype)
                                   : editor_.add(std::move(node));
  }
  return rebuilt_[{id, views}] = made;
}

}  // namespace graphc
