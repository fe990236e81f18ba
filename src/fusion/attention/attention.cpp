#include "fusion/attention/attention.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "fusion/attention/score_views.h"
#include "fusion/attention/shared_heads.h"
#include "fusion/precision/half_safety.h"
#include "fusion/products/result_layouts.h"
#include "graph/attention.h"

namespace graphc {
namespace {

/// Up to here the queries of a head are one warp's work.
constexpr int64_t most_queries_to_split = 16;
constexpr int64_t shortest_piece = 64;
constexpr int64_t most_pieces = 32;
constexpr int64_t piece_granule = 32;
constexpr int64_t warps_on_each_multiprocessor = 8;

int64_t bit(ProductFlag flag) { return static_cast<int64_t>(flag); }

/// How the keys are cut. It follows the sizes, so that a large batch is not cut at all.
struct KeyPieces {
  Dim count = 1;
  Dim length;

  KeyPieces(const Shape& scores, const FusionOptions& options) : length(scores[2]) {
    if (!options.split_reductions || !scores[1].is_constant() ||
        scores[1].constant() > most_queries_to_split)
      return;
    const Dim to_fill =
        ceil_div(warps_on_each_multiprocessor * options.target.multiprocessors, max(scores[0], 1));
    count = max(min(min(floor_div(scores[2], shortest_piece), most_pieces), to_fill), 1);
    // A second launch costs as much as several tiles of keys.
    if (count.is_constant() && count.constant() < 4) count = 1;
    if (count != 1) length = ceil_div(scores[2], count * piece_granule) * piece_granule;
  }
};

class AttentionMaker {
public:
  AttentionMaker(GraphEditor& editor, const AttentionPattern& pattern, const FusionOptions& options)
      : editor_(editor),
        pattern_(pattern),
        views_(editor, pattern),
        second_(editor.node(pattern.second)),
        options_(options),
        width_(second_.shape.end()[pattern.is_transposed ? -2 : -1]) {}

  bool find_operands() {
    operands_ = views_.operands();
    if (!operands_) return false;
    const Shape shape = score_shape();
    values_ =
        pattern_.is_transposed
            ? editor_.transpose(editor_.reshape(second_.operands[0], {shape[0], width_, shape[2]}),
                                {0, 2, 1})
            : editor_.reshape(second_.operands[1], {shape[0], shape[2], width_});
    rows_ = {shape[0], shape[1], width_};
    join_shared_heads();
    return true;
  }

  NodeId first_product() const { return first_product_; }

  /// Whether the result can be written in any layout.
  bool takes_any_layout() const {
    return !joins_heads_ && !pattern_.zeroed && KeyPieces(score_shape(), options_).count == 1;
  }

  NodeId make(const std::vector<ResultAxis>& result) {
    if (takes_any_layout()) return attend(result);
    const Shape shape = score_shape();
    NodeId mixed = attend({{shape[0], ProductRole::batch},
                           {shape[1], ProductRole::row},
                           {width_, ProductRole::column}});
    if (pattern_.zeroed) {
      mixed = editor_.apply(
          Prim::select, {editor_.broadcast(views_.rows_that_see_keys(), rows_),
                         editor_.reshape(mixed, rows_), editor_.constant(second_.dtype, 0, rows_)});
    }
    return pattern_.is_transposed ? editor_.transpose(editor_.reshape(mixed, rows_), {0, 2, 1})
                                  : mixed;
  }

private:
  NodeId attend(const std::vector<ResultAxis>& result) {
    const Shape shape = score_shape();
    const KeyPieces pieces(shape, options_);
    NodeId values = values_;
    if (pieces.count == 1) {
      const NodeId scores =
          scores_of(*operands_, [&](NodeId side) { return editor_.reshape(side, shape); });
      return finished(editor_.add(product_node(scores, values, DType::f32, result,
                                               second_.bits | bit(ProductFlag::attention))));
    }
    const auto cut = [&](NodeId x, size_t axis) {
      return in_pieces(editor_, x, axis, pieces.count, pieces.length);
    };
    Shape repeated = editor_.shape(operands_->queries);
    repeated.insert(repeated.begin(), 1);
    NodeId queries = editor_.reshape(operands_->queries, repeated);
    repeated[0] = pieces.count;
    queries = as_matrices(editor_, editor_.broadcast(queries, repeated), {0, 1}, {2}, {3});
    const NodeId scores = masked_past_end(
        scores_of({queries, cut(operands_->keys, 2)},
                  [&](NodeId side) { return cut(editor_.reshape(side, shape), 2); }),
        pieces, shape);
    values = editor_.pad(cut(values, 1), 2, 0, width_ + attention_statistics);
    const NodeId partial = editor_.add(
        product_node(scores, values, DType::f32,
                     {{pieces.count * shape[0], ProductRole::batch},
                      {shape[1], ProductRole::row},
                      {width_ + attention_statistics, ProductRole::column}},
                     second_.bits | bit(ProductFlag::attention) | bit(ProductFlag::partial)));
    return finished(joined(editor_.reshape(partial, {pieces.count, shape[0] * shape[1],
                                                     width_ + attention_statistics}),
                           shape[2]));
  }

  /// A few queries from heads that share their keys become the rows of one matrix, so that those
  /// keys are read once.
  void join_shared_heads() {
    const Shape shape = score_shape();
    if (!shape[1].is_constant() || shape[1].constant() > most_queries_to_split) return;
    const int64_t heads = std::gcd(repeats_in_batch(operands_->keys, editor_.nodes()),
                                   repeats_in_batch(values_, editor_.nodes()));
    joins_heads_ = heads > 1 && heads * shape[1].constant() <= most_queries_to_split;
    if (!joins_heads_) return;
    const Dim groups = floor_div(shape[0], heads);
    for (NodeId* shared : {&operands_->keys, &values_}) {
      const Shape each = editor_.shape(*shared);
      const NodeId by_group = editor_.reshape(*shared, {groups, heads, each[1], each[2]});
      *shared = editor_.reshape(editor_.slice(by_group, 1, 0, 1), {groups, each[1], each[2]});
    }
    operands_->queries = editor_.reshape(
        operands_->queries, {groups, heads * shape[1], editor_.shape(operands_->queries)[2]});
  }

  Shape score_shape() const {
    const Shape queries = editor_.shape(operands_->queries);
    return {queries[0], queries[1], editor_.shape(operands_->keys)[2]};
  }

  /// Applies what scaled the probabilities to the result instead, and rounds it.
  NodeId finished(NodeId mixed) {
    const Shape shape = editor_.shape(mixed);
    if (pattern_.factor != 1) {
      mixed =
          editor_.apply(Prim::mul, {mixed, editor_.constant(DType::f32, pattern_.factor, shape)});
    }
    // A broadcast may find one key and repeat its probability of 1, which the softmax then shares
    // out.
    Shape from = editor_.shape(pattern_.probabilities);
    for (const ViewStep& view : pattern_.views) {
      const Shape before = std::exchange(from, view.shape);
      if (view.prim != Prim::broadcast) continue;
      const Dim& keys = before.back();
      if (view.shape.back() == keys) continue;
      const Dim repeats = floor_div(max(view.shape.back(), 1), max(keys, 1));
      mixed =
          editor_.apply(Prim::mul, {mixed, editor_.cast(editor_.size(repeats, shape), DType::f32)});
    }
    return editor_.cast(mixed, second_.dtype);
  }

  NodeId scores_of(const ScoreOperands& operands, const std::function<NodeId(NodeId)>& finish) {
    const Shape queries = editor_.shape(operands.queries);
    const Shape shape = {queries[0], queries[1], editor_.shape(operands.keys)[2]};
    first_product_ = editor_.add({Prim::product,
                                  DType::f32,
                                  shape,
                                  {operands.queries, operands.keys},
                                  {0, 1, 2},
                                  {},
                                  second_.bits | bit(ProductFlag::scores)});
    return views_.scores(first_product_, finish);
  }

  NodeId masked_past_end(NodeId scores, const KeyPieces& pieces, const Shape& whole) {
    if (pieces.count * pieces.length == whole[2]) return scores;
    const Shape padded = {whole[0], whole[1], pieces.count * pieces.length};
    const NodeId key =
        editor_.add({.prim = Prim::iota, .dtype = DType::i64, .shape = padded, .ints = {2}});
    const NodeId exists =
        in_pieces(editor_, editor_.apply(Prim::lt, {key, editor_.size(whole[2], padded)}), 2,
                  pieces.count, pieces.length);
    return editor_.apply(
        Prim::select,
        {exists, scores, editor_.constant(DType::f32, -HUGE_VAL, editor_.shape(scores))});
  }

  /// Weighs each piece by how far its largest score is below the row's.
  NodeId joined(NodeId pieces, const Dim& keys) {
    Shape shape = editor_.shape(pieces);
    shape[2] = shape[2] - attention_statistics;
    const Shape result = {1, shape[1], shape[2]};
    const auto spread = [&](NodeId x) { return editor_.broadcast(x, shape); };
    const NodeId largest = spread(editor_.slice(pieces, 2, shape[2], 1));
    const NodeId weight = editor_.apply(
        Prim::exp,
        {editor_.apply(Prim::sub,
                       {largest, spread(editor_.reduce(Prim::reduce_max, largest, 0))})});
    const auto weighed = [&](NodeId x) {
      return editor_.reduce(Prim::reduce_sum, editor_.apply(Prim::mul, {x, weight}), 0);
    };
    const NodeId mixed =
        editor_.apply(Prim::div, {weighed(editor_.slice(pieces, 2, 0, shape[2])),
                                  weighed(spread(editor_.slice(pieces, 2, shape[2] + 1, 1)))});
    if (provably_at_least(keys, 1)) return mixed;
    // With no keys at all the separate ops sum nothing.
    return editor_.apply(
        Prim::select,
        {editor_.apply(Prim::eq, {editor_.size(keys, result), editor_.size(0, result)}),
         editor_.constant(DType::f32, 0, result), mixed});
  }

  GraphEditor& editor_;
  const AttentionPattern& pattern_;
  ScoreViews views_;
  Node second_;
  const FusionOptions& options_;
  Dim width_;   ///< Of the values.
  Shape rows_;  ///< The result as [B, M, width].
  std::optional<ScoreOperands> operands_;
  NodeId values_ = no_node;
  NodeId first_product_ = no_node;
  bool joins_heads_ = false;
};

const char* obstacle_to(const AttentionPattern& pattern, const Graph& graph,
                        const FusionOptions& options) {
  if (!options.attention) return "the strategy turns fusing attention off";
  const Node& first = graph.nodes[pattern.first];
  if (options.precision == Precision::tf32 && first.dtype == DType::f32 &&
      keeps_float32(first, options) != keeps_float32(graph.nodes[pattern.second], options)) {
    return "attention is not one kernel, as just one of its products is kept in float32";
  }
  return pattern.obstacle;
}

}  // namespace

bool fuse_attention(Graph& graph, const LiveOrder& order, const FusionOptions& options,
                    RewriteNotes& notes) {
  std::vector<AttentionPattern> patterns;
  std::optional<AttentionFinder> finder;
  for (const NodeId id : order.nodes) {
    if (graph.nodes[id].prim != Prim::matmul || is_filtered_out(graph, id)) continue;
    if (!finder) finder.emplace(graph, order);
    std::optional<AttentionPattern> pattern = finder->ending_at(id);
    if (pattern && !is_filtered_out(graph, pattern->first)) patterns.push_back(std::move(*pattern));
  }
  if (patterns.empty()) return false;

  GraphEditor editor(graph, order);
  const ResultLayouts layouts(graph, order, options);
  for (const AttentionPattern& pattern : patterns) {
    editor.work_at(pattern.second);
    const char* obstacle = obstacle_to(pattern, graph, options);
    // An earlier attention may have taken a product that two patterns share.
    if (graph.nodes[pattern.first].prim != Prim::matmul) continue;
    AttentionMaker maker(editor, pattern, options);
    if (obstacle == nullptr && !maker.find_operands())
      obstacle = "attention is not one kernel, as its scores are rearranged on the way";
    if (obstacle != nullptr) {
      notes.refusals.push_back({pattern.probabilities, pattern.second, obstacle});
      continue;
    }
    const Shape shape = editor.shape(pattern.second);
    std::vector<ResultAxis> result;
    for (const Dim& extent : shape) result.push_back({extent, ProductRole::batch});
    result.end()[pattern.is_transposed ? -1 : -2].role = ProductRole::row;
    result.end()[pattern.is_transposed ? -2 : -1].role = ProductRole::column;
    const NodeId last = maker.takes_any_layout() ? layouts.absorb_transposes(pattern.second, result)
                                                 : pattern.second;
    editor.replace(last, maker.make(result));
    notes.absorbed_ops[maker.first_product()].assign(pattern.sources.begin(),
                                                     pattern.sources.end());
  }
  return true;
}

}  // namespace graphc
