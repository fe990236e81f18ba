#include "fusion/attention/score_views.h"

#include <algorithm>

namespace graphc {
namespace {

bool is_view(const Node& node) { return family_of(node.prim) == Family::movement; }

std::vector<ViewStep> before(const Node& view, std::vector<ViewStep> views) {
  views.insert(views.begin(), ViewStep::of(view));
  return views;
}

}  // namespace

ScoreViews::ScoreViews(GraphEditor& editor, const AttentionPattern& pattern)
    : editor_(editor), pattern_(pattern) {
  const Shape shape =
      pattern.views.empty() ? editor.shape(pattern.probabilities) : pattern.views.back().shape;
  matrices_ = {element_count(without_last(shape, 2)), shape[shape.size() - 2], shape.back()};
}

std::optional<ScoreOperands> ScoreViews::operands() {
  std::optional<ScoreOperands> found;
  return collect_operands(pattern_.scores, pattern_.views, found) ? found : std::nullopt;
}

/// Every path from the scores to the first product must ask the same of its operands.
bool ScoreViews::collect_operands(NodeId id, const Views& views,
                                  std::optional<ScoreOperands>& found) {
  if (!pattern_.chain.contains(id) || !visited_.insert({id, views}).second) return true;
  if (id == pattern_.first) {
    const std::optional<ScoreOperands> own =
        operands_through(editor_, id, views, views.size() - pattern_.views.size(), matrices_);
    if (!found) found = own;
    return own && own == found;
  }
  const Node node = editor_.node(id);
  return std::all_of(node.operands.begin(), node.operands.end(), [&](NodeId operand) {
    return collect_operands(operand, is_view(node) ? before(node, views) : views, found);
  });
}

NodeId ScoreViews::rows_that_see_keys() {
  const auto [mask, hides] = *pattern_.zeroed;
  NodeId seen = mask;
  while (editor_.node(seen).prim == Prim::broadcast) seen = editor_.node(seen).operands[0];
  if (hides) seen = editor_.apply(Prim::bit_not, {seen});
  Shape rows = editor_.shape(mask);
  rows.back() = 1;
  seen = editor_.broadcast(editor_.reduce(Prim::reduce_max, seen, std::ssize(rows) - 1), rows);
  for (ViewStep view : pattern_.views) {
    view.shape.back() = 1;
    seen = view.applied_to(seen, editor_);
  }
  return editor_.reshape(seen, {matrices_[0], matrices_[1], 1});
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
    for (const ViewStep& view : views) made = view.applied_to(made, editor_);
    made = editor_.cast(finish(editor_.reshape(made, matrices_)), dtype);
  } else if (is_view(node)) {
    made = rebuild(node.operands[0], before(node, views), product, finish);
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
