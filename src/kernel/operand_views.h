#pragma once

#include <vector>

#include "graph/node.h"

namespace graphc {

/// If each of the node's elements is an operand's or +0, at a place that follows from positions
/// alone: those operands. A product can then copy it to shared memory without computing anything.
std::vector<NodeId> viewed_operands(const Node& node, const std::vector<Node>& nodes);

/// Whether a window is among the views that the node is.
bool is_seen_through_window(NodeId id, const std::vector<Node>& nodes);

}  // namespace graphc
