#include "fusion/cost_model.h"

#include <cmath>

namespace graphc {
namespace {

/// The same for every symbolic dim, however it is spelled, so that equal layers fuse equally.
constexpr double typical_unknown_dim = 64;

}  // namespace

double estimated_elements(const Shape& shape) {
  double count = 1;
  for (const Dim& dim : shape) {
    if (dim.is_constant()) {
      count *= static_cast<double>(dim.constant());
      continue;
    }
    const Term& leading = dim.terms().front();
    count *= std::abs(static_cast<double>(leading.coefficient));
    for (size_t i = 0; i < leading.factors.size(); ++i) count *= typical_unknown_dim;
  }
  return count;
}

double arithmetic_cost(const Node& node) {
  switch (node.prim) {
    case Prim::gather: return 2;
    case Prim::div:
    case Prim::sqrt:
    case Prim::rsqrt:
    case Prim::exp: return 4;
    case Prim::rem:
    case Prim::sin:
    case Prim::cos:
    case Prim::tan:
    case Prim::lgamma:
    case Prim::pow:
    case Prim::atan2: return 32;
    default: break;
  }
  if (node.prim >= Prim::expm1 && node.prim <= Prim::erf) return 12;
  const Family family = family_of(node.prim);
  return family == Family::generator || family == Family::movement ? 0 : 1;
}

}  // namespace graphc
