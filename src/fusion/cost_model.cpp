#include "fusion/cost_model.h"

namespace graphc {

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
