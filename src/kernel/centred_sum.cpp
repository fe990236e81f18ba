#include "kernel/centred_sum.h"

namespace graphc {
namespace {

const Node& without_reshapes(const std::vector<Node>& nodes, NodeId id) {
  while (nodes[id].prim == Prim::reshape) id = nodes[id].operands[0];
  return nodes[id];
}

/// Whether `centre` is a multiple of the sum of `elements`. An infinite element then makes the
/// distances NaN, as it does those from a part's own mean; from another centre they are infinite.
bool is_scaled_sum(const std::vector<Node>& nodes, NodeId centre, NodeId elements) {
  const Node* node = &without_reshapes(nodes, centre);
  while (node->prim == Prim::cast || node->prim == Prim::mul || node->prim == Prim::div) {
    const bool factor_is_first =
        node->prim == Prim::mul && nodes[node->operands[0]].prim == Prim::constant;
    node = &without_reshapes(nodes, node->operands[factor_is_first ? 1 : 0]);
  }
  return node->prim == Prim::reduce_sum &&
         &without_reshapes(nodes, node->operands[0]) == &without_reshapes(nodes, elements);
}

}  // namespace

std::optional<CentredSum> as_centred_sum(const Node& reduction, const std::vector<Node>& nodes) {
  using Kind = CentredSum::Kind;
  if (reduction.prim != Prim::reduce_sum || !is_float(reduction.dtype)) return std::nullopt;
  const Node& term = without_reshapes(nodes, reduction.operands[0]);
  const Kind kind = term.prim == Prim::exp ? Kind::exponentials
                    : term.prim == Prim::mul && term.operands[0] == term.operands[1]
                        ? Kind::squares
                        : Kind::differences;
  const Node& difference =
      kind == Kind::differences ? term : without_reshapes(nodes, term.operands[0]);
  if (difference.prim != Prim::sub) return std::nullopt;
  const Node& spread = without_reshapes(nodes, difference.operands[1]);
  if (spread.prim != Prim::broadcast ||
      split_of_broadcast(spread, nodes) != split_of_reduction(reduction, nodes)) {
    return std::nullopt;
  }
  const CentredSum sum{kind, difference.operands[0], spread.operands[0]};
  const bool is_safe = kind == Kind::exponentials || is_scaled_sum(nodes, sum.centre, sum.elements);
  return is_safe ? std::optional(sum) : std::nullopt;
}

}  // namespace graphc
