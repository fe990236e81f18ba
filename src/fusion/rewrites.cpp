#include "fusion/rewrites.h"

#include "fusion/attention/attention.h"
#include "fusion/layout/channels_last.h"
#include "fusion/matmul_layout.h"
#include "fusion/precision/round_products.h"
#include "fusion/products/convolutions.h"
#include "fusion/products/matmuls.h"
#include "fusion/setup/setup_steps.h"
#include "fusion/split_chains.h"
#include "fusion/split_reductions.h"
#include "fusion/split_scans.h"
#include "fusion/stored_constants.h"
#include "graph/verifier.h"
#include "support/error.h"

namespace graphc {
namespace {

void verify(const Graph& graph, const LiveOrder& order, const char* pass) {
  for (const NodeId id : order.nodes) {
    const Node& node = graph.nodes[id];
    std::string fault = find_fault(node, graph.nodes);
    for (const NodeId operand : node.operands) {
      const bool is_ready =
          graph.nodes[operand].prim == Prim::input ||
          (order.position[operand] >= 0 && order.position[operand] < order.position[id]);
      if (!is_ready) fault = "an operand is not computed before it";
    }
    if (!fault.empty()) {
      throw InternalError("{} left a wrong {}: {}", pass, prim_name(node.prim), fault);
    }
  }
}

}  // namespace

LiveOrder rewrite(Graph& graph, const FusionOptions& options, RewriteNotes& notes) {
  LiveOrder order = order_live_nodes(graph);
  const auto after = [&](const char* pass, bool changed) {
    if (!changed) return;
    order = order_live_nodes(graph);
    verify(graph, order, pass);
  };
  if (options.products == Products::generated && options.channels_last) {
    after("choosing layouts", choose_channels_last(graph, order, options));
  }
  std::vector<NodeId> widenings;
  after("rounding products", round_products(graph, order, options, widenings));
  if (options.products == Products::generated) {
    after("generating convolutions", generate_convolutions(graph, order, options));
    if (options.producers && options.reductions && options.recompute) {
      after("fusing attention", fuse_attention(graph, order, options, notes));
    }
    after("generating matrix products", generate_matmuls(graph, order, options));
    after("keeping sums wide", keep_sums_wide(graph, order, widenings));
    after("allowing TF32", allow_tf32(graph, order, options));
  }
  if (options.split_reductions) {
    after("splitting chains", split_reduction_chains(graph, order, options.target));
    after("splitting reductions", split_reductions(graph, order, options.target));
    after("splitting scans", split_scans(graph, order, options.target));
  }
  after("laying out library products", lay_out_matmuls(graph, order, options.matmul_layouts));
  after("storing constants", store_small_constants(graph, order));
  if (options.setup_steps) after("hoisting fixed values", hoist_fixed_values(graph, order));
  return order;
}

}  // namespace graphc
