#include "runtime/check/test_inputs.h"

#include <algorithm>
#include <array>
#include <utility>

#include "program/limits.h"
#include "runtime/seeded.h"

namespace graphc {
namespace {

using Reals = Domain::Reals;

/// What operand `position` of `node` should be, if the node's own value should be `wanted`.
Reals demand_on_operand(const Node& node, size_t position, Reals wanted) {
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
    case Prim::pow: return position == 0 ? Reals::between_0_and_1 : Reals::any;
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

void limit_index(Domain& domain, int64_t limit) {
  if (limit > 0 && (domain.index_limit == 0 || limit < domain.index_limit)) {
    domain.index_limit = limit;
  }
}

double draw_real(Reals reals, Random& random) {
  if (reals == Reals::between_0_and_1) return random.real(0.05, 0.95);
  if (reals == Reals::above_1) return random.real(1.1, 3);
  constexpr std::array<double, 4> ties = {-1, 0.5, 1, 2};
  const int64_t kind = random.integer(0, 15);
  if (kind < 2) return ties[random.bits() % ties.size()];
  return kind == 2 ? random.real(-7, 7) : random.real(-2, 2);
}

}  // namespace

std::vector<Domain> input_domains(const Function& function, const Bindings& symbols) {
  std::vector<Domain> domains(function.nodes.size());
  for (size_t id = function.nodes.size(); id-- > 0;) {
    const Node& node = function.nodes[id];
    for (size_t position = 0; position < node.operands.size(); ++position) {
      Domain& operand = domains[node.operands[position]];
      operand.reals = std::max(operand.reals, demand_on_operand(node, position, domains[id].reals));
      limit_index(operand, domains[id].index_limit);
    }
    if (node.prim != Prim::gather) continue;
    const Shape& table = function.nodes[node.operands[0]].shape;
    for (size_t axis = 0, position = 1; axis < table.size(); ++axis) {
      if (node.ints[axis] >= 0) continue;
      limit_index(domains[node.operands[position++]], symbols.evaluate(table[axis]));
    }
  }
  std::vector<Domain> of_inputs;
  of_inputs.reserve(function.inputs.size());
  for (const NodeId input : function.inputs) of_inputs.push_back(domains[input]);
  return of_inputs;
}

Tensor draw_test_input(const Domain& domain, DType dtype, std::vector<int64_t> dims,
                       uint64_t seed) {
  check_shape_limits(dims);
  Tensor tensor = Tensor::zeros(dtype, std::move(dims));
  Random random(seed);
  const bool may_be_negative = domain.index_limit == 0 && domain.reals == Reals::any;
  const int64_t lowest = may_be_negative ? -4 : domain.index_limit > 0 ? 0 : 1;
  const int64_t highest = domain.index_limit > 0 ? domain.index_limit - 1 : 11;
  for (int64_t i = 0, count = tensor.element_count(); i < count; ++i) {
    if (is_float(dtype)) {
      tensor.set_real(i, draw_real(domain.reals, random));
    } else if (dtype == DType::boolean) {
      tensor.set_integer(i, random.integer(0, 1));
    } else {
      tensor.set_integer(i, random.integer(lowest, highest));
    }
  }
  return tensor;
}

}  // namespace graphc
