#include "graph/node.h"

namespace graphc {

void collect_symbols(const Node& node, std::vector<Symbol>& symbols) {
  for (const Dim& dim : node.shape) collect_symbols(dim, symbols);
  for (const Dim& dim : node.dims) collect_symbols(dim, symbols);
}

}  // namespace graphc
