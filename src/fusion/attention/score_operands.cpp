#include "fusion/attention/score_operands.h"

namespace graphc {
namespace {

/// The queries and keys of scores that go through one view after another.
class ViewedOperands {
public:
  ViewedOperands(GraphEditor& editor, const Node& matmul)
      : editor_(editor),
        scores_(matmul.shape),
        queries_(matmul.operands[0]),
        keys_(matmul.operands[1]),
        width_(editor.shape(queries_).back()) {}

  bool follow(const ViewStep& view) {
    const bool follows =
        view.shape.size() >= 2 && (view.prim == Prim::reshape ? reshape(view.shape) : align_keys());
    if (!follows) return false;
    if (view.prim == Prim::broadcast) broadcast_keys(view.shape);
    if (view.prim == Prim::transpose) {
      std::vector<int64_t> permutation = view.permutation;
      permutation.push_back(std::ssize(permutation));
      keys_ = editor_.transpose(keys_, permutation);
    }
    ViewStep of_queries = view;
    of_queries.shape.back() = width_;
    queries_ = of_queries.applied_to(queries_, editor_);
    scores_ = view.shape;
    return true;
  }

  std::optional<ScoreOperands> as(const Shape& matrices) {
    if (!gather_batch() || element_count(key_batch()) != matrices[0]) return std::nullopt;
    return ScoreOperands{editor_.reshape(queries_, {matrices[0], matrices[1], width_}),
                         editor_.reshape(keys_, {matrices[0], width_, matrices[2]})};
  }

private:
  Shape key_batch() const { return without_last(editor_.shape(keys_), 2); }
  void set_key_batch(const Shape& batch, const Dim& keys) {
    keys_ = editor_.reshape(keys_, with_last(batch, {width_, keys}));
  }

  bool reshape(const Shape& to) {
    if (!keeps_rows(scores_, to) || !gather_batch()) return false;
    const Shape batch = without_last(to, 2);
    const bool keeps_batch =
        element_count(batch) == element_count(key_batch()) ||
        (key_batch() == without_last(scores_, 2) && to.end()[-2] == scores_.end()[-2]);
    set_key_batch(keeps_batch ? batch : key_batch(), to.back());
    return true;
  }

  void broadcast_keys(const Shape& to) {
    Shape batch = key_batch();
    for (size_t axis = 0; axis < batch.size(); ++axis) {
      const bool is_shared = batch[axis] == 1 && (scores_[axis] != 1 || axis + 1 == batch.size());
      if (!is_shared) batch[axis] = to[axis];
    }
    // Without the axis for the queries, repeats_in_batch can tell which dims are equal.
    const size_t spare = batch.back() == 1 ? 1 : 0;
    set_key_batch(without_last(key_batch(), spare), scores_.back());
    keys_ = editor_.broadcast(keys_, with_last(without_last(batch, spare), {width_, to.back()}));
    set_key_batch(batch, to.back());
  }

  /// Gives the keys an axis for each that numbers rows of scores. It is 1 where those share keys.
  bool align_keys() {
    if (is_aligned_) return true;
    for (size_t row_axes = 2; row_axes <= scores_.size() + 1; ++row_axes) {
      // Last comes the case that each row has keys of its own.
      Shape batch = without_last(scores_, row_axes <= scores_.size() ? row_axes : 1);
      if (element_count(batch) != element_count(key_batch())) continue;
      batch.resize(scores_.size() - 1, 1);
      set_key_batch(batch, scores_.back());
      is_aligned_ = true;
      break;
    }
    return is_aligned_;
  }

  /// Undoes that, if the rows that share keys lie together.
  bool gather_batch() {
    if (!is_aligned_) return true;
    const Shape batch = key_batch();
    bool is_past_batch = false;
    for (size_t axis = 0; axis < batch.size(); ++axis) {
      if (batch[axis] != 1 && is_past_batch) return false;
      is_past_batch = is_past_batch || batch[axis] != scores_[axis];
    }
    if (batch.back() == 1) set_key_batch(without_last(batch, 1), scores_.back());
    is_aligned_ = false;
    return true;
  }

  GraphEditor& editor_;
  Shape scores_;
  NodeId queries_, keys_;
  Dim width_;
  bool is_aligned_ = false;
};

/// How many views, from `first` on, make just one reshape of `from` that keeps its rows. If they
/// end with as many elements as they began with, no broadcast among them has repeated anything.
size_t length_of_detour(const Shape& from, const std::vector<ViewStep>& views, size_t first,
                        size_t before_softmax) {
  size_t length = 1;
  bool has_same_rows = true;
  for (size_t i = first; i < views.size() && views[i].prim != Prim::transpose; ++i) {
    const Shape& to = views[i].shape;
    if (to.empty() || (i == before_softmax && !has_same_rows)) break;
    if (views[i].prim == Prim::reshape) has_same_rows = to.back() == from.back();
    if (to.back() == from.back() && element_count(to) == element_count(from))
      length = i - first + 1;
  }
  return length;
}

}  // namespace

std::optional<ScoreOperands> operands_through(GraphEditor& editor, NodeId matmul,
                                              const std::vector<ViewStep>& views,
                                              size_t before_softmax, const Shape& matrices) {
  ViewedOperands operands(editor, editor.node(matmul));
  for (size_t i = 0; i < views.size();) {
    const Shape from = i == 0 ? editor.shape(matmul) : views[i - 1].shape;
    const size_t length = length_of_detour(from, views, i, before_softmax);
    i += length;
    if (!operands.follow(length == 1 ? views[i - 1] : ViewStep{Prim::reshape, views[i - 1].shape}))
      return std::nullopt;
  }
  return operands.as(matrices);
}

}  // namespace graphc
