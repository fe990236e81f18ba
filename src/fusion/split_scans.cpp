#include "fusion/split_scans.h"

#include <bit>
#include <cmath>

#include "fusion/graph_editor.h"
#include "graph/identity.h"
#include "kernel/scan_order.h"

namespace graphc {
namespace {

/// Each step waits for memory. Fewer than this cost less than two more launches.
constexpr int64_t fewest_steps = 128;
constexpr int64_t threads_on_each_multiprocessor = 256;

/// A scan over the middle axis.
struct Lines {
  Dim outer, length, inner;

  explicit Lines(const Node& scan) {
    const auto axis = scan.shape.begin() + scan.ints[0];
    outer = element_count({scan.shape.begin(), axis});
    length = *axis;
    inner = element_count({axis + 1, scan.shape.end()});
  }

  /// The elements that a line advances by in one step.
  int64_t team() const { return inner == 1 ? GpuTarget::warp_size : 1; }

  bool are_few_and_long(const GpuTarget& target) const {
    return length.is_constant() && length.constant() > fewest_steps * team() &&
           inner.is_constant() &&
           !provably_at_least(outer * inner * team(),
                              int64_t{target.multiprocessors} * threads_on_each_multiprocessor);
  }
};

/// `x` moved along its middle axis by `shift`, in `extent` elements that are otherwise neutral.
NodeId among_identities(GraphEditor& editor, NodeId x, Prim combiner, const Dim& shift,
                        const Dim& extent) {
  Shape shape = editor.shape(x);
  if (shape[1] == extent) return x;
  shape[1] = extent;
  const DType dtype = editor.dtype(x);
  const NodeId filler = editor.add({.prim = Prim::constant,
                                    .dtype = dtype,
                                    .shape = shape,
                                    .bits = identity_bits(combiner, dtype)});
  return editor.add({Prim::insert, dtype, shape, {filler, x}, {1, 1, 1}, {0, shift, 0}});
}

NodeId in_pieces(GraphEditor& editor, const Node& scan, const Lines& lines) {
  const Prim combiner = combiner_of(scan.prim);
  const auto totals_of = [&](NodeId x, int64_t axis) {
    return editor.add({scan.prim, scan.dtype, editor.shape(x), {x}, {axis}});
  };
  const auto piece = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(std::sqrt(lines.length.constant()))));
  const Dim count = ceil_div(lines.length, piece);
  const Shape pieces = {lines.outer, count, piece, lines.inner};

  const NodeId whole = editor.reshape(scan.operands[0], {lines.outer, lines.length, lines.inner});
  const NodeId padded = among_identities(editor, whole, combiner, 0, count * piece);
  const NodeId within = totals_of(editor.reshape(padded, pieces), 2);
  const NodeId lasts =
      editor.reshape(editor.slice(editor.slice(within, 2, piece - 1, 1), 1, 0, count - 1),
                     {lines.outer, count - 1, lines.inner});
  const NodeId before = among_identities(editor, totals_of(lasts, 1), combiner, 1, count);
  const NodeId spread =
      editor.broadcast(editor.reshape(before, {lines.outer, count, 1, lines.inner}), pieces);
  const NodeId totals = editor.apply(combiner, {spread, within});
  return editor.slice(editor.reshape(totals, editor.shape(padded)), 1, 0, lines.length);
}

}  // namespace

bool split_scans(Graph& graph, const LiveOrder& order, const GpuTarget& target) {
  const size_t node_count = graph.nodes.size();
  GraphEditor editor(graph, order);
  for (const NodeId id : order.nodes) {
    if (family_of(graph.nodes[id].prim) != Family::scan) continue;
    const Node scan = editor.node(id);
    const Lines lines(scan);
    if (must_scan_in_order(scan) || !lines.are_few_and_long(target)) continue;
    editor.work_at(id);
    editor.replace(id, in_pieces(editor, scan, lines));
  }
  return graph.nodes.size() != node_count;
}

}  // namespace graphc
