#pragma once

#include <map>
#include <string>
#include <vector>

#include "fusion/fusion_options.h"
#include "fusion/live_order.h"

namespace graphc {

/// Why a value goes through memory on its way to a node.
struct Refusal {
  NodeId producer = no_node;
  NodeId consumer = no_node;
  std::string reason;
};

/// What the passes have to tell reports.
struct RewriteNotes {
  std::vector<Refusal> refusals;
  /// By node: the ops whose own nodes are gone because it does their work.
  std::map<NodeId, std::vector<int32_t>> absorbed_ops;
};

/// Runs the passes that change the graph before it is grouped, and returns its final order. The
/// graph is verified after each pass that changed it: a fault is an InternalError that names the
/// pass.
LiveOrder rewrite(Graph& graph, const FusionOptions& options, RewriteNotes& notes);

}  // namespace graphc
