#include "fusion/split_chains.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "fusion/graph_editor.h"
#include "fusion/split_reductions.h"
#include "graph/identity.h"
#include "kernel/centred_sum.h"

namespace graphc {
namespace {

/// A shorter row takes less time than the two launches that cutting it adds.
constexpr int64_t shortest_row = 16384;
/// A longer one is read twice even if it stays whole, so it loses little by being cut.
constexpr int64_t longest_resident_row = 32768;
constexpr int64_t shortest_piece = 512;
constexpr int64_t longest_piece = 4096;

bool is_worth_cutting(const AxisSplit& split, const GpuTarget& target) {
  const int64_t length = split.row_length().constant();
  if (!split.row_count().is_constant()) return length > 2 * longest_resident_row;
  const int64_t rows = split.row_count().constant();
  return rows > 0 && (length > longest_resident_row
                          ? rows < target.multiprocessors
                          : length >= shortest_row && 2 * rows < target.multiprocessors);
}

/// The longest that fills the GPU and, if any does, divides the row.
int64_t piece_length(const AxisSplit& split, const GpuTarget& target) {
  const int64_t length = split.row_length().constant();
  const int64_t rows = split.row_count().is_constant() ? split.row_count().constant() : 1;
  const int64_t share = length * rows / target.multiprocessors;
  // Too few pieces of the full length would be cut once more.
  const int64_t longest = share >= longest_piece
                              ? longest_piece
                              : std::clamp(2 * share, 2 * shortest_piece, longest_piece - 1);
  for (const int64_t granule : {8, 1}) {
    for (int64_t piece = longest / granule * granule; piece >= shortest_piece; piece -= granule) {
      if (length % piece == 0) return piece;
    }
  }
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(longest)));
}

/// A row is `count` pieces of `piece`, the last of which may be padded.
struct Cut {
  Dim count;
  Dim piece;
};

/// A row that spans two unknown dims, as a group of an image's channels does, is taken to be long.
std::optional<Cut> cut_along_unknown_dim(const Node& reduction, const Shape& shape, const Dim& rows,
                                         const GpuTarget& target) {
  Cut cut{1, 1};
  for (const int64_t axis : reduction.ints) {
    Dim& part = cut.count.is_constant() && !shape[axis].is_constant() ? cut.count : cut.piece;
    part = part * shape[axis];
  }
  const bool may_be_few =
      rows.is_constant() || (rows.terms().size() == 1 && rows.terms()[0].factors.size() == 1);
  if (cut.piece.is_constant() || !may_be_few) return std::nullopt;
  const int64_t fewest = rows.is_constant() ? rows.constant() : rows.terms()[0].coefficient;
  return 4 * fewest <= target.multiprocessors ? std::optional(cut) : std::nullopt;
}

std::optional<Cut> choose_cut(const Node& reduction, const std::vector<Node>& nodes,
                              const GpuTarget& target) {
  const AxisSplit split = split_of_reduction(reduction, nodes);
  if (split.runs.size() > 2 || !split.reduces_innermost()) return std::nullopt;
  if (!split.row_length().is_constant()) {
    return cut_along_unknown_dim(reduction, nodes[reduction.operands[0]].shape, split.row_count(),
                                 target);
  }
  if (!is_worth_cutting(split, target)) return std::nullopt;
  const int64_t piece = piece_length(split, target);
  return Cut{ceil_div(split.row_length(), piece), piece};
}

/// Builds one reduction's result for each piece. Equal nodes are shared, so the reductions of a
/// chain find each other's.
class Pieces {
public:
  Pieces(GraphEditor& editor, const AxisSplit& split, const Cut& cut, DType dtype)
      : editor_(editor),
        rows_(split.row_count()),
        length_(split.row_length()),
        piece_(cut.piece),
        count_(cut.count),
        dtype_(dtype) {}

  bool is_padded() const { return count_ * piece_ != length_; }

  NodeId plain(Prim prim, NodeId elements) { return editor_.reduce(prim, cut(elements, prim), 2); }

  NodeId centred(const CentredSum& sum) {
    const NodeId sums = around_own_centres(sum);
    if (provably_at_least(piece_, 1)) return sums;
    // An empty piece has no centre of its own, and would give NaN.
    const NodeId zero = for_each_piece(0);
    return editor_.apply(Prim::select, {editor_.apply(Prim::eq, {piece_size(), zero}), zero, sums});
  }

private:
  NodeId around_own_centres(const CentredSum& sum) {
    const NodeId centre =
        editor_.broadcast(editor_.reshape(sum.centre, {rows_, 1, 1}), {rows_, count_, 1});
    if (sum.kind == CentredSum::Kind::exponentials) return exponentials(sum.elements, centre);

    const NodeId x = cut(sum.elements, Prim::reduce_sum);
    const NodeId count = piece_size();
    const NodeId mean = editor_.apply(Prim::div, {editor_.reduce(Prim::reduce_sum, x, 2), count});
    const NodeId own = editor_.apply(Prim::sub, {x, editor_.broadcast(mean, editor_.shape(x))});
    const NodeId own_sum = editor_.reduce(Prim::reduce_sum, own, 2);
    const NodeId shift = editor_.apply(Prim::sub, {mean, centre});
    const NodeId differences = editor_.apply(Prim::fma, {count, shift, own_sum});
    if (sum.kind == CentredSum::Kind::differences) return differences;
    const NodeId squares =
        editor_.reduce(Prim::reduce_sum, editor_.apply(Prim::mul, {own, own}), 2);
    return editor_.apply(Prim::fma,
                         {shift, editor_.apply(Prim::add, {differences, own_sum}), squares});
  }

  NodeId exponentials(NodeId elements, NodeId centre) {
    const NodeId x = cut(elements, Prim::reduce_max);
    const NodeId largest = editor_.reduce(Prim::reduce_max, x, 2);
    // A piece that is wholly masked must sum to 0.
    const NodeId lowest =
        for_each_piece(dtype_ == DType::f32 ? std::numeric_limits<float>::lowest()
                                            : std::numeric_limits<double>::lowest());
    const NodeId highest = editor_.apply(Prim::neg, {lowest});
    const NodeId shift =
        editor_.apply(Prim::min, {editor_.apply(Prim::max, {largest, lowest}), highest});
    const NodeId terms = editor_.apply(
        Prim::exp, {editor_.apply(Prim::sub, {x, editor_.broadcast(shift, editor_.shape(x))})});
    const NodeId own = editor_.reduce(Prim::reduce_sum, terms, 2);
    return editor_.apply(
        Prim::mul, {own, editor_.apply(Prim::exp, {editor_.apply(Prim::sub, {largest, centre})})});
  }

  NodeId cut(NodeId elements, Prim prim) {
    if (is_padded()) {
      const Shape padded = {rows_, count_ * piece_};
      const NodeId filler = editor_.add({.prim = Prim::constant,
                                         .dtype = dtype_,
                                         .shape = padded,
                                         .bits = identity_bits(combiner_of(prim), dtype_)});
      const NodeId whole = editor_.reshape(elements, {rows_, length_});
      elements = editor_.add({Prim::insert, dtype_, padded, {filler, whole}, {1, 1}, {0, 0}});
    }
    return editor_.reshape(elements, {rows_, count_, piece_});
  }

  NodeId piece_size() {
    if (piece_.is_constant()) return for_each_piece(static_cast<double>(piece_.constant()));
    return editor_.cast(editor_.size(piece_, {rows_, count_, 1}), dtype_);
  }
  NodeId for_each_piece(double value) {
    return editor_.constant(dtype_, value, {rows_, count_, 1});
  }

  GraphEditor& editor_;
  Dim rows_, length_;
  Dim piece_, count_;
  DType dtype_;
};

}  // namespace

bool split_reduction_chains(Graph& graph, const LiveOrder& order, const GpuTarget& target) {
  const std::vector<bool> spread = find_spread_nodes(graph, order);
  std::map<AxisSplit, Cut> cuts;
  // Each is looked at before any is rewritten, since a sum is recognised by the one before it.
  std::vector<std::pair<NodeId, std::optional<CentredSum>>> reductions;
  for (const NodeId id : order.nodes) {
    if (!is_shared_reduction(graph.nodes[id], graph.nodes)) continue;
    const std::optional<Cut> cut = choose_cut(graph.nodes[id], graph.nodes, target);
    if (!cut) continue;
    if (spread[id]) cuts.try_emplace(split_of_reduction(graph.nodes[id], graph.nodes), *cut);
    reductions.emplace_back(id, as_centred_sum(graph.nodes[id], graph.nodes));
  }

  GraphEditor editor(graph, order);
  for (const auto& [id, sum] : reductions) {
    const Node original = graph.nodes[id];
    const AxisSplit split = split_of_reduction(original, graph.nodes);
    if (!cuts.contains(split)) continue;
    editor.work_at(id);
    Pieces pieces(editor, split, cuts.at(split), original.dtype);
    // Padding has no value that is neutral around every centre.
    const bool is_early =
        sum && (sum->kind == CentredSum::Kind::exponentials || !pieces.is_padded());
    const NodeId parts =
        is_early ? pieces.centred(*sum) : pieces.plain(original.prim, original.operands[0]);
    editor.replace(id, editor.reduce(original.prim, parts, 1));
  }
  return !cuts.empty();
}

}  // namespace graphc
