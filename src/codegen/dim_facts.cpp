#include "codegen/dim_facts.h"

#include <algorithm>
#include <vector>

namespace graphc {

bool mentions(const Dim& dim, Symbol symbol) {
  std::vector<Symbol> symbols;
  collect_symbols(dim, symbols);
  return std::find(symbols.begin(), symbols.end(), symbol) != symbols.end();
}

int widest_divisor(const Dim& extent, int most) {
  while (!exact_quotient(extent, most)) most /= 2;
  return most;
}

int64_t typical_value(const Dim& dim, int64_t typical) {
  return evaluate(dim, [&](Symbol) { return typical; });
}

}  // namespace graphc
