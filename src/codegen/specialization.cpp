#include "codegen/specialization.h"

#include <algorithm>
#include <numeric>

#include "codegen/dim_facts.h"
#include "codegen/schedules/schedule.h"
#include "kernel/axis_split.h"

namespace graphc {
namespace {

Dim innermost_dim(const Shape& shape) {
  const auto found =
      std::find_if(shape.rbegin(), shape.rend(), [](const Dim& dim) { return dim != 1; });
  return found != shape.rend() ? *found : 1;
}

/// Whether a known size equals a constant, if that is what `test` asks.
std::optional<bool> known_truth(const Node& test, const std::vector<Node>& nodes) {
  if (test.prim != Prim::eq) return std::nullopt;
  const Node& size = nodes[test.operands[0]];
  const Node& other = nodes[test.operands[1]];
  if (size.prim != Prim::size || !size.dims[0].is_constant() || other.prim != Prim::constant)
    return std::nullopt;
  return size.dims[0].constant() == other.bits;
}

}  // namespace

void Specialization::replace(Symbol symbol, const Dim& replacement) {
  const auto rewrite = [&](Symbol found) {
    return found == symbol ? std::optional(replacement) : std::nullopt;
  };
  for (Node& node : function_.nodes) {
    for (auto* dims : {&node.shape, &node.dims}) {
      for (Dim& dim : *dims) {
        if (!dim.is_constant()) dim = substitute(dim, rewrite);
      }
    }
  }
}

Dim Specialization::in_key_symbols(const Dim& dim) const {
  if (scales_.empty()) return dim;
  return substitute(dim, [&](Symbol symbol) {
    const auto scale = scales_.find(symbol);
    return scale != scales_.end() ? std::optional(floor_div(Dim::of(symbol), scale->second))
                                  : std::nullopt;
  });
}

void Specialization::add_condition(Constraint::Kind kind, const Dim& left, const Dim& right) {
  Constraint condition{kind, in_key_symbols(left), in_key_symbols(right)};
  const bool is_known =
      std::any_of(conditions_.begin(), conditions_.end(), [&](const Constraint& other) {
        return other.kind == kind && other.left == condition.left &&
               (other.right == condition.right ||
                (kind == Constraint::Kind::at_least &&
                 provably_at_least(other.right, condition.right)));
      });
  if (!is_known) conditions_.push_back(std::move(condition));
}

void Specialization::require_at_least(const Dim& left, const Dim& right) {
  if (!provably_at_least(left, right)) add_condition(Constraint::Kind::at_least, left, right);
}

void Specialization::assume_equal_broadcasts() {
  for (const Node& node : function_.nodes) {
    for (size_t axis = 0; node.prim == Prim::broadcast && axis < node.shape.size(); ++axis) {
      Dim from = function_.nodes[node.operands[0]].shape[axis];
      Dim to = node.shape[axis];
      if (from == 1 || from == to) continue;
      if (!from.as_symbol()) std::swap(from, to);
      if (!from.as_symbol() || mentions(to, *from.as_symbol())) continue;
      add_condition(Constraint::Kind::equal, from, to);
      replace(*from.as_symbol(), to);
    }
  }
}

void Specialization::assume_size(Symbol symbol, int64_t value) {
  add_condition(Constraint::Kind::equal, Dim::of(symbol), value);
  replace(symbol, value);
  for (Node& node : function_.nodes) {
    if (node.prim != Prim::select) continue;
    if (const auto holds = known_truth(function_.nodes[node.operands[0]], function_.nodes)) {
      node.prim = Prim::reshape;
      node.operands = {node.operands[*holds ? 1 : 2]};
    }
  }
}

bool Specialization::assume_aligned() {
  std::vector<size_t> outputs(function_.outputs.size());
  std::iota(outputs.begin(), outputs.end(), 0);
  const int64_t lanes = natural_lanes(function_, outputs);

  const auto reduction =
      std::find_if(function_.nodes.begin(), function_.nodes.end(),
                   [&](const Node& node) { return is_shared_reduction(node, function_.nodes); });
  const std::vector<NodeId>& swept =
      reduction != function_.nodes.end() ? reduction->operands : function_.outputs;
  for (const NodeId id : swept) assume_whole_vectors(id, lanes);
  return !scales_.empty();
}

bool Specialization::assume_whole_vectors(NodeId id, int64_t lanes) {
  const Dim extent = innermost_dim(function_.nodes[id].shape);
  if (extent.is_constant()) return false;
  const Term& term = extent.terms().front();
  const int64_t scale = lanes / std::gcd(term.coefficient, lanes);
  if (scale == 1) return false;
  const Symbol symbol = term.factors.back()->symbol;
  add_condition(Constraint::Kind::equal, mod(Dim::of(symbol), scale), 0);
  // An earlier tensor may have scaled the same symbol by less.
  scales_.try_emplace(symbol, 1).first->second *= scale;
  replace(symbol, Dim::of(symbol) * scale);
  return true;
}

bool Specialization::assume_narrow_indices() {
  std::vector<Dim> counts;
  for (const Node& node : function_.nodes) {
    const Dim count = element_count(node.shape);
    if (count.is_constant() && count.constant() > largest_narrow_index) return false;
    if (std::find(counts.begin(), counts.end(), count) == counts.end()) counts.push_back(count);
  }
  for (const Dim& count : counts) {
    const bool is_implied = std::any_of(counts.begin(), counts.end(), [&](const Dim& other) {
      return other != count && provably_at_least(other, count);
    });
    if (!is_implied) require_at_least(largest_narrow_index, count);
  }
  return true;
}

Specialization usual_case(const Function& function) {
  Specialization usual(function);
  usual.assume_equal_broadcasts();
  return usual;
}

}  // namespace graphc
