#include "graph/primitive.h"

#include <array>

#include "support/error.h"

namespace graphc {
namespace {

struct PrimFacts {
  std::string_view name;
  Family family;
  int arity;
  Takes takes;
  int cost;
};

constexpr std::array prim_facts = {
#define GRAPHC_FACTS(name, family, arity, takes, cost) \
  PrimFacts{#name, Family::family, arity, Takes::takes, cost},
    GRAPHC_PRIMITIVES(GRAPHC_FACTS)
#undef GRAPHC_FACTS
};

}  // namespace

std::string_view prim_name(Prim prim) { return prim_facts[static_cast<size_t>(prim)].name; }

std::optional<Prim> prim_from_name(std::string_view name) {
  for (size_t i = 0; i < prim_facts.size(); ++i) {
    if (prim_facts[i].name == name) return static_cast<Prim>(i);
  }
  return std::nullopt;
}

Family family_of(Prim prim) { return prim_facts[static_cast<size_t>(prim)].family; }

int arity_of(Prim prim) { return prim_facts[static_cast<size_t>(prim)].arity; }

Takes dtypes_taken_by(Prim prim) { return prim_facts[static_cast<size_t>(prim)].takes; }

int instruction_cost(Prim prim) { return prim_facts[static_cast<size_t>(prim)].cost; }

Prim combiner_of(Prim prim) {
  switch (prim) {
    case Prim::reduce_sum:
    case Prim::scatter_sum:
    case Prim::scan_sum: return Prim::add;
    case Prim::reduce_prod:
    case Prim::scatter_prod:
    case Prim::scan_prod: return Prim::mul;
    case Prim::reduce_max:
    case Prim::scatter_max:
    case Prim::scan_max: return Prim::max;
    case Prim::reduce_min:
    case Prim::scatter_min:
    case Prim::scan_min: return Prim::min;
    default: throw InternalError("{} repeats no binary primitive", prim_name(prim));
  }
}

}  // namespace graphc
