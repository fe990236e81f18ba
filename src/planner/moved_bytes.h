#pragma once

#include <optional>
#include <vector>

#include "graph/function.h"

namespace graphc {

/// What the function moves, if that is not all of its operands. A tensor that it only gathers from
/// or slices counts the part that it reads, and the operands of a product count at the sizes at
/// which this kernel multiplies them.
std::optional<Dim> moved_bytes(const Function& function);

/// If these nodes are the launch that splitting a sum adds, the bytes of the pieces.
std::optional<Dim> split_bytes(const std::vector<NodeId>& members, const std::vector<Node>& nodes);

}  // namespace graphc
