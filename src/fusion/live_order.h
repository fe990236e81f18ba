#pragma once

#include <vector>

#include "graph/graph.h"

namespace graphc {

/// The nodes that a run needs, in an order that follows from the outputs and the wiring alone.
/// Every later decision goes by this order, so the order of ops in the file leaves no trace.
struct LiveOrder {
  /// Of all blocks; those of a step's blocks come before the step.
  std::vector<NodeId> nodes;
  std::vector<int32_t> position;  ///< By node: its place in `nodes`, or -1.
  std::vector<BlockId> block_of;  ///< By node; -1 for `input` nodes.
};

/// Also drops the dead nodes from the blocks' lists, and puts the lists in that order.
LiveOrder order_live_nodes(Graph& graph);

/// The `result` nodes of a `call`, `branch` or `loop`, used or not.
std::vector<NodeId> results_of(const Graph& graph, NodeId step);

/// The blocks that a node runs; none for most.
const std::vector<BlockId>& blocks_of(const Graph& graph, NodeId node);

/// The nodes that bind the symbols which `node`, or its results, are shaped by.
std::vector<NodeId> binders_of(const Graph& graph, NodeId node);

/// The node whose buffer `node` is: itself, unless it is a reshape.
NodeId storage_of(const Graph& graph, NodeId node);

/// What a run hands back: the outputs, then the updates.
std::vector<NodeId> returned_nodes(const Graph& graph);

}  // namespace graphc
