#include "codegen/attention/causal_bound.h"

#include <algorithm>
#include <cmath>

#include "codegen/dim_facts.h"
#include "codegen/value_writer.h"
#include "kernel/index_map.h"

namespace graphc {
namespace {

/// Above any that a schedule's writer has given out.
constexpr int32_t key_index_id = 1 << 24;
constexpr int most_steps = 400;

/// Follows the scores' primitives with the key as a variable.
class TailAnalysis {
public:
  /// A value that a node has for every key from `from` on.
  struct Tail {
    double value = 0;
    std::optional<CausalBound> from;  ///< Nothing: for every key.
  };

  TailAnalysis(const Function& function, Dim key) : function_(function), key_(std::move(key)) {}

  std::optional<Tail> tail_of(NodeId id, Dim position) {
    if (!look_through_views(id, position)) return std::nullopt;
    const Node& node = function_.nodes[id];
    const auto operand = [&](size_t k) { return tail_of(node.operands[k], position); };
    switch (node.prim) {
      case Prim::constant: return Tail{node.real()};
      case Prim::lt:
      case Prim::le: return compare(id, position);
      case Prim::cast: return keeps_value(node, operand(0));
      case Prim::bit_not: {
        const auto tail = node.dtype == DType::boolean ? operand(0) : std::nullopt;
        return tail ? std::optional(Tail{tail->value == 0 ? 1.0 : 0.0, tail->from}) : tail;
      }
      case Prim::bit_and:
        return node.dtype == DType::boolean ? decided_by(0, node, position) : std::nullopt;
      case Prim::bit_or:
        return node.dtype == DType::boolean ? decided_by(1, node, position) : std::nullopt;
      case Prim::add: return decided_by(-HUGE_VAL, node, position);
      case Prim::select: return chosen(node, position);
      case Prim::mul:
      case Prim::div:
      case Prim::fma: return scaled(node, position);
      default: return std::nullopt;
    }
  }

private:
  /// False where that takes more than the indices that there are.
  bool look_through_views(NodeId& id, Dim& position) {
    FunctionWriter scratch(64);
    while (++steps_ < most_steps) {
      const Node& node = function_.nodes[id];
      if (node.prim == Prim::broadcast) {
        const Shape& from = function_.nodes[node.operands[0]].shape;
        if (!std::equal(from.begin(), from.end(), node.shape.begin(),
                        [](const Dim& a, const Dim& b) { return a == 1 || a == b; }))
          return false;
      } else if (node.prim == Prim::slice) {
        for (size_t axis = 0; axis < node.dims.size(); ++axis) {
          if (node.ints[axis] != 1 || !provably_at_least(node.dims[axis], 0)) return false;
        }
      } else if (node.prim != Prim::transpose && node.prim != Prim::reshape) {
        return true;
      }
      if (position.complexity() > 100) return false;
      if (node.prim != Prim::reshape)
        position = ValueWriter(function_, scratch).source_position(id, position);
      id = node.operands[0];
    }
    return false;
  }

  std::optional<Dim> integer_of(NodeId id, Dim position) {
    if (!look_through_views(id, position) || function_.nodes[id].dtype != DType::i64)
      return std::nullopt;
    const Node& node = function_.nodes[id];
    constexpr int64_t largest_offset = int64_t{1} << 40;
    if (node.prim == Prim::constant && node.bits > -largest_offset && node.bits < largest_offset)
      return Dim(node.bits);
    if (node.prim == Prim::size) return node.dims[0];
    if (node.prim == Prim::iota) return coordinate(position, node.shape, node.ints[0]);
    if (node.prim != Prim::add && node.prim != Prim::sub) return std::nullopt;
    const std::optional<Dim> a = integer_of(node.operands[0], position);
    const std::optional<Dim> b = integer_of(node.operands[1], position);
    if (!a || !b) return std::nullopt;
    return node.prim == Prim::add ? *a + *b : *a - *b;
  }

  std::optional<Tail> compare(NodeId id, const Dim& position) {
    const Node& node = function_.nodes[id];
    const std::optional<Dim> a = integer_of(node.operands[0], position);
    const std::optional<Dim> b = integer_of(node.operands[1], position);
    if (!a || !b) return std::nullopt;
    const Symbol key = key_.as_symbol().value();
    // It holds where the margin is not negative.
    const Dim margin = *b - *a - (node.prim == Prim::lt ? 1 : 0);
    if (!mentions(margin + key_, key)) return Tail{0, CausalBound{margin + key_ + 1, id, true}};
    if (!mentions(margin - key_, key)) return Tail{1, CausalBound{key_ - margin, id, false}};
    return std::nullopt;
  }

  static std::optional<Tail> keeps_value(const Node& cast, const std::optional<Tail>& tail) {
    const bool is_kept = tail && (tail->value == 0 || tail->value == 1 ||
                                  (is_float(cast.dtype) && std::isinf(tail->value)));
    return is_kept ? tail : std::nullopt;
  }

  /// Where one operand with this value decides the result.
  std::optional<Tail> decided_by(double value, const Node& node, const Dim& position) {
    for (const NodeId operand : node.operands) {
      std::optional<Tail> tail = tail_of(operand, position);
      if (tail && tail->value == value) return tail;
    }
    return std::nullopt;
  }

  static std::optional<Tail> from_both(const Tail& first, std::optional<Tail> second) {
    if (!second ||
        (first.from && second->from && first.from->first_hidden != second->from->first_hidden))
      return std::nullopt;
    if (first.from) second->from = first.from;
    return second;
  }

  std::optional<Tail> chosen(const Node& select, const Dim& position) {
    const auto branch = [&](bool is_true) {
      return tail_of(select.operands[is_true ? 1 : 2], position);
    };
    if (const auto condition = tail_of(select.operands[0], position))
      return from_both(*condition, branch(condition->value != 0));
    const std::optional<Tail> one = branch(true);
    const std::optional<Tail> other = one ? branch(false) : std::nullopt;
    return other && one->value == other->value ? from_both(*one, other) : std::nullopt;
  }

  /// -inf stays so under a positive factor and a finite offset.
  std::optional<Tail> scaled(const Node& node, const Dim& position) {
    for (size_t k = 1; k < node.operands.size(); ++k) {
      const Node& number = function_.nodes[node.operands[k]];
      if (number.prim != Prim::constant || !std::isfinite(number.real()) ||
          (k == 1 && number.real() <= 0))
        return std::nullopt;
    }
    const std::optional<Tail> tail = tail_of(node.operands[0], position);
    return tail && tail->value == -HUGE_VAL ? tail : std::nullopt;
  }

  const Function& function_;
  Dim key_;
  int steps_ = 0;
};

/// Whether exactly one chain of operands leads from `root` to `id`.
bool is_reached_once(const Function& function, NodeId root, NodeId id) {
  std::vector<int> paths(function.nodes.size());
  paths[root] = 1;
  for (NodeId user = root; user > id; --user) {
    for (const NodeId operand : function.nodes[user].operands)
      paths[operand] = std::min(2, paths[operand] + paths[user]);
  }
  return paths[id] == 1;
}

}  // namespace

std::optional<CausalBound> find_causal_bound(const Function& function, NodeId scores,
                                             const Dim& batch, const Dim& row) {
  const Shape& shape = function.nodes[scores].shape;
  if (shape[2] == 1) return std::nullopt;
  const Dim key = Dim::index(key_index_id, shape[2]);
  const auto tail =
      TailAnalysis(function, key).tail_of(scores, (batch * shape[1] + row) * shape[2] + key);
  if (!tail || tail->value != -HUGE_VAL || !tail->from) return std::nullopt;
  CausalBound bound = *tail->from;
  if (!is_reached_once(function, scores, bound.test)) bound.test = no_node;
  return bound;
}

}  // namespace graphc
