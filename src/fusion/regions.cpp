#include "fusion/regions.h"

namespace graphc {
namespace {

void assign_regions(const Graph& graph, BlockId block, bool interpreted, Regions& regions) {
  const auto open_region = [&] {
    regions.interpreted.push_back(interpreted);
    return static_cast<int32_t>(regions.interpreted.size() - 1);
  };
  int32_t region = open_region();
  for (const NodeId id : graph.blocks[block].nodes) {
    const Prim prim = graph.nodes[id].prim;
    regions.of_node[id] = region;
    for (const BlockId inner : blocks_of(graph, id)) {
      assign_regions(graph, inner, interpreted || prim == Prim::call, regions);
    }
    if (interpreted && family_of(prim) == Family::step) region = open_region();
  }
}

}  // namespace

Regions find_regions(const Graph& graph, bool interpret_all) {
  Regions regions{std::vector<int32_t>(graph.nodes.size(), -1)};
  assign_regions(graph, root_block, interpret_all, regions);
  return regions;
}

}  // namespace graphc
