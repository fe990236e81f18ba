#include "fusion/attention/shared_heads.h"

#include <algorithm>
#include <map>

#include "kernel/index_map.h"

namespace graphc {
namespace {

constexpr int64_t most_repeats = 16;
constexpr int longest_view_chain = 16;

/// One spelling for the unknown dims that views show to be equal. Where a broadcast finds one to be
/// 1 instead, the matrices only have more in common.
class Spellings {
public:
  Shape of(Shape shape) const {
    for (Dim& dim : shape) {
      if (const auto found = later_.find(dim); found != later_.end()) dim = found->second;
    }
    return shape;
  }

  void learn(const Node& view, const Shape& operand) {
    const Shape from = of(operand);
    const Shape to = of(view.shape);
    if (from.size() != to.size()) return;
    std::vector<size_t> differing;
    for (size_t axis = 0; axis < from.size(); ++axis) {
      if (from[axis] != to[axis]) differing.push_back(axis);
    }
    if (view.prim == Prim::reshape && differing.size() > 1) return;
    for (const size_t axis : differing) {
      if (!from[axis].is_constant()) later_.emplace(operand[axis], to[axis]);
    }
  }

private:
  std::map<Dim, Dim> later_;
};

/// Whether every run of this many matrices reads the same elements.
bool repeats(NodeId id, int64_t count, const std::vector<Node>& nodes) {
  const Shape& matrices = nodes[id].shape;
  const std::optional<Dim> runs = exact_quotient(matrices[0], count);
  if (!runs) return false;
  const Dim repeat = Dim::index(0, count);
  Dim position =
      ((Dim::index(1, *runs) * count + repeat) * matrices[1] + Dim::index(2, matrices[1])) *
          matrices[2] +
      Dim::index(3, matrices[2]);
  Spellings spellings;
  for (int step = 0; step < longest_view_chain && position.complexity() < 200; ++step) {
    const Node& view = nodes[id];
    if (view.prim != Prim::reshape && view.prim != Prim::transpose && view.prim != Prim::broadcast)
      break;
    id = view.operands[0];
    if (view.prim != Prim::transpose) spellings.learn(view, nodes[id].shape);
    if (view.prim == Prim::reshape) continue;
    const Shape from = spellings.of(nodes[id].shape);
    const std::vector<Dim> from_strides = contiguous_strides(from);
    std::vector<Dim> strides;
    for (size_t axis = 0; axis < from.size(); ++axis) {
      strides.push_back(view.prim == Prim::transpose ? from_strides[view.ints[axis]]
                        : from[axis] == 1            ? 0
                                                     : from_strides[axis]);
    }
    position = strided_position(position, spellings.of(view.shape), strides);
  }
  std::vector<Symbol> symbols;
  collect_symbols(position, symbols);
  return std::find(symbols.begin(), symbols.end(), repeat.as_symbol()) == symbols.end();
}

}  // namespace

int64_t repeats_in_batch(NodeId matrices, const std::vector<Node>& nodes) {
  int64_t count = most_repeats;
  while (count > 1 && !repeats(matrices, count, nodes)) --count;
  return count;
}

}  // namespace graphc
