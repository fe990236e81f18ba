#include "fusion/split_reductions.h"

#include <algorithm>
#include <bit>

#include "graph/identity.h"
#include "kernel/axis_split.h"
#include "kernel/target.h"

namespace graphc {
namespace {

/// Below this a second launch costs more than an idle GPU.
constexpr int64_t fewest_elements = 120000;
/// The same for a single row, whose one block would hold up any launch that it shares.
constexpr int64_t shortest_single_row = 32768;
/// A block reduces one row, or this many neighbouring columns.
constexpr int64_t columns_per_block = 128;
constexpr int64_t shortest_piece_of_row = 1024;
constexpr int64_t shortest_piece_of_column = 64;
constexpr int64_t fewest_pieces = 4;
/// With an unknown length, only this few rows are worth a second launch.
constexpr int64_t most_rows_of_unknown_length = 4;

/// How many pieces each row should be cut into; 1 to leave it whole.
int64_t piece_count(const AxisSplit& split, const GpuTarget& target) {
  if (!split.row_count().is_constant() || split.row_count() == 0) return 1;
  const int64_t rows = split.row_count().constant();
  const Dim length = split.row_length();
  const bool by_rows = split.reduces_innermost();
  const int64_t blocks = by_rows ? rows : (rows + columns_per_block - 1) / columns_per_block;
  if (blocks >= target.multiprocessors) return 1;

  auto pieces = static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(8 * target.multiprocessors / blocks)));
  if (!by_rows) pieces /= 2;
  const int64_t shortest = by_rows ? shortest_piece_of_row : shortest_piece_of_column;
  // An unknown length may still have a bound, as the number of pieces of an attention does.
  if (provably_at_least(fewest_pieces * shortest - 1, length)) return 1;
  if (!length.is_constant()) return by_rows && rows > most_rows_of_unknown_length ? 1 : pieces;
  if (length.constant() < (rows == 1 ? shortest_single_row : fewest_elements / rows)) return 1;
  while (pieces > 1 && length.constant() / pieces < shortest) pieces /= 2;
  return pieces < fewest_pieces ? 1 : pieces;
}

/// Builds the two stages of one reduction. The original node becomes a view of the second.
class Stages {
public:
  Stages(Graph& graph, NodeId reduction, BlockId block)
      : graph_(graph), id_(reduction), block_(block), original_(graph.nodes[reduction]) {}

  /// [outer, length, inner] is reduced as [outer, pieces, length / pieces, inner].
  void cut_rows(const AxisSplit& split, int64_t pieces) {
    const Dim outer = split.runs.front().reduced ? Dim(1) : split.runs.front().extent;
    const Dim inner = split.runs.back().reduced ? Dim(1) : split.runs.back().extent;
    const Dim length = split.row_length();
    NodeId whole = add(Prim::reshape, {outer, length, inner}, {original_.operands[0]});

    Dim piece = floor_div(length, pieces);
    if (piece * pieces != length) {
      // Pieces start at whole vectors.
      const int64_t granule = inner == 1 ? GpuTarget::widest_access_bytes : 1;
      piece = ceil_div(length, pieces * granule) * granule;
      const Shape padded = {outer, piece * pieces, inner};
      const NodeId filler = add(Prim::constant, padded, {});
      graph_.nodes[filler].bits = identity_bits(combiner_of(original_.prim), original_.dtype);
      whole = add(Prim::insert, padded, {filler, whole}, {1, 1, 1});
      graph_.nodes[whole].dims = {0, 0, 0};
    }
    finish(add(Prim::reshape, {outer, pieces, piece, inner}, {whole}), {2}, {1});
  }

  /// [outer, rows, inner] is reduced over `inner` and then over `outer`.
  void separate_runs(const AxisSplit& split) {
    const Shape shape = {split.runs[0].extent, split.runs[1].extent, split.runs[2].extent};
    finish(add(Prim::reshape, shape, {original_.operands[0]}), {2}, {0});
  }

private:
  NodeId add(Prim prim, Shape shape, std::vector<NodeId> operands, std::vector<int64_t> ints = {}) {
    graph_.nodes.push_back({prim,
                            original_.dtype,
                            std::move(shape),
                            std::move(operands),
                            std::move(ints),
                            {},
                            0,
                            original_.source});
    graph_.blocks[block_].nodes.push_back(static_cast<NodeId>(graph_.nodes.size() - 1));
    return graph_.blocks[block_].nodes.back();
  }

  void finish(NodeId value, const std::vector<int64_t>& first, const std::vector<int64_t>& second) {
    for (const auto* axes : {&first, &second}) {
      Shape shape = graph_.nodes[value].shape;
      shape[axes->front()] = 1;
      value = add(original_.prim, std::move(shape), {value}, *axes);
    }
    graph_.nodes[id_] = {Prim::reshape,   original_.dtype, original_.shape, {value}, {}, {}, 0,
                         original_.source};
  }

  Graph& graph_;
  NodeId id_;
  BlockId block_;
  Node original_;
};

}  // namespace

std::vector<bool> find_spread_nodes(const Graph& graph, const LiveOrder& order) {
  std::vector<bool> spread(graph.nodes.size());
  for (size_t i = order.nodes.size(); i-- > 0;) {
    const NodeId id = order.nodes[i];
    const Node& node = graph.nodes[id];
    for (size_t k = 0; k < node.operands.size(); ++k) {
      if (node.prim == Prim::broadcast || (spread[id] && reads_in_place(node, k))) {
        spread[node.operands[k]] = true;
      }
    }
  }
  return spread;
}

bool split_reductions(Graph& graph, const LiveOrder& order, const GpuTarget& target) {
  const size_t node_count = graph.nodes.size();
  const std::vector<bool> spread = find_spread_nodes(graph, order);
  for (const NodeId id : order.nodes) {
    if (spread[id] || !is_shared_reduction(graph.nodes[id], graph.nodes)) continue;
    const AxisSplit split = split_of_reduction(graph.nodes[id], graph.nodes);
    const int64_t pieces = piece_count(split, target);
    if (pieces == 1) continue;

    const auto reduced_runs = std::count_if(split.runs.begin(), split.runs.end(),
                                            [](const AxisSplit::Run& run) { return run.reduced; });
    Stages stages(graph, id, order.block_of[id]);
    if (reduced_runs == 1) {
      stages.cut_rows(split, pieces);
    } else if (split.runs.size() == 3) {
      stages.separate_runs(split);
    }
  }
  return graph.nodes.size() != node_count;
}

}  // namespace graphc
