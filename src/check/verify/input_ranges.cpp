// Works backwards from what each primitive needs of its operands to what the inputs should be.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "check/reference/product.h"
#include "check/verify/test_inputs.h"
#include "kernel/faults.h"

namespace graphc {
namespace {

using Reals = InputRange::Reals;

/// Beyond these lengths, what another order of summation may lose could hide a missing term.
constexpr int64_t longest_rounded_product = 8192;
constexpr int64_t longest_rounded_sum = 65536;
/// A factor of this size ahead of a maximum marks what a softmax is to ignore.
constexpr double masking_factor = 1000;

bool keeps_values(Prim prim) {
  return prim == Prim::cast || prim == Prim::copy || family_of(prim) == Family::movement;
}

std::optional<double> constant_value(const Function& function, NodeId id) {
  const Node* node = &function.nodes[id];
  while (keeps_values(node->prim) && node->operands.size() == 1) {
    node = &function.nodes[node->operands[0]];
  }
  return node->prim == Prim::constant ? std::optional(node->real()) : std::nullopt;
}

/// Negative bases matter: a whole exponent must accept them, and any other must give NaN.
Reals demand_on_base(const Function& function, const Node& pow, Reals wanted) {
  const std::optional<double> exponent = constant_value(function, pow.operands[1]);
  if (!exponent || *exponent != std::trunc(*exponent)) return Reals::mostly_positive;
  return std::fmod(*exponent, 2) == 0 ? Reals::any : wanted;
}

/// What operand `position` of `node` should be, if the node's own value should be `wanted`.
Reals demand_on_operand(const Function& function, const Node& node, size_t position, Reals wanted) {
  if (wanted == Reals::few_bits && !keeps_values(node.prim)) wanted = Reals::any;
  switch (node.prim) {
    case Prim::sqrt:
    case Prim::rsqrt:
    case Prim::log:
    case Prim::log2:
    case Prim::log10:
    case Prim::log1p:
    case Prim::asin:
    case Prim::acos:
    case Prim::atanh: return Reals::between_0_and_1;
    case Prim::acosh: return Reals::above_1;
    case Prim::pow: return position == 0 ? demand_on_base(function, node, wanted) : Reals::any;
    // These are never negative, so they leave their operands free.
    case Prim::exp:
    case Prim::abs:
    case Prim::cosh: return Reals::any;
    case Prim::mul:
    case Prim::fma:
      return position < 2 && node.operands[0] == node.operands[1] ? Reals::any : wanted;
    case Prim::select: return position == 0 ? Reals::any : wanted;
    default: return wanted;
  }
}

bool is_scaled_as_a_mask(const Function& function, const Node& node, size_t position) {
  if ((node.prim != Prim::mul && node.prim != Prim::fma) || position > 1) return false;
  return std::fabs(constant_value(function, node.operands[1 - position]).value_or(0)) >=
         masking_factor;
}

void limit_index(InputRange& range, int64_t limit) {
  if (limit > 0 && (range.index_limit == 0 || limit < range.index_limit)) {
    range.index_limit = limit;
  }
}

void demand_for_sums(const Function& function, const Node& node, const Bindings& symbols,
                     InputRange& operand) {
  const bool is_product = reference::is_product(node.prim);
  if (!is_product && node.prim != Prim::reduce_sum) return;
  const Shape& shape = function.nodes[node.operands[0]].shape;
  int64_t length = 1;
  if (is_product) {
    length = std::max<int64_t>(symbols.evaluate(shape.back()), 1);
    operand.scale = std::min(operand.scale, std::exp2(-std::round(std::log2(length) / 4)));
  } else {
    for (const int64_t axis : node.ints) length *= symbols.evaluate(shape[axis]);
  }
  if (length > (is_product ? longest_rounded_product : longest_rounded_sum)) {
    operand.reals = std::max(operand.reals, Reals::few_bits);
  }
}

}  // namespace

std::vector<InputRange> input_ranges(const Function& function, const Bindings& symbols) {
  std::vector<InputRange> ranges(function.nodes.size());
  std::vector<bool> feeds_maximum(function.nodes.size(), false);
  for (size_t id = function.nodes.size(); id-- > 0;) {
    const Node& node = function.nodes[id];
    for (size_t position = 0; position < node.operands.size(); ++position) {
      InputRange& operand = ranges[node.operands[position]];
      const Reals demand = feeds_maximum[id] && is_scaled_as_a_mask(function, node, position)
                               ? Reals::zero_or_one
                               : demand_on_operand(function, node, position, ranges[id].reals);
      operand.reals = std::max(operand.reals, demand);
      limit_index(operand, ranges[id].index_limit);
      demand_for_sums(function, node, symbols, operand);
      if (ranges[id].layers > 0 && (node.prim == Prim::reshape || node.prim == Prim::broadcast)) {
        operand.layers = ranges[id].layers;
        operand.items = ranges[id].items;
      }
      if (keeps_values(node.prim)) operand.scale = std::min(operand.scale, ranges[id].scale);
      if (feeds_maximum[id] || node.prim == Prim::reduce_max) {
        feeds_maximum[node.operands[position]] = true;
      }
    }
    if (node.prim == Prim::check_index) {
      const std::optional<Dim> extent = extent_checked_by(node, function.nodes);
      if (extent) limit_index(ranges[node.operands[0]], symbols.evaluate(*extent));
    }
    if (family_of(node.prim) == Family::scatter) {
      ranges[node.operands[2]].layers = symbols.evaluate(node.shape[1]);
      ranges[node.operands[2]].items = symbols.evaluate(function.nodes[node.operands[1]].shape[1]);
    }
    // Few equal keys, so that a sort has something to get wrong.
    if (node.prim == Prim::sort) limit_index(ranges[node.operands[0]], INT32_MAX);
    if (node.prim != Prim::gather) continue;
    const Shape& table = function.nodes[node.operands[0]].shape;
    for (size_t axis = 0, position = 1; axis < table.size(); ++axis) {
      if (node.ints[axis] >= 0) continue;
      limit_index(ranges[node.operands[position++]], symbols.evaluate(table[axis]));
    }
  }
  std::vector<InputRange> of_inputs;
  of_inputs.reserve(function.inputs.size());
  for (const NodeId input : function.inputs) {
    of_inputs.push_back(ranges[input]);
    if (ranges[input].reals >= Reals::above_1) of_inputs.back().scale = 1;
  }
  return of_inputs;
}

}  // namespace graphc
