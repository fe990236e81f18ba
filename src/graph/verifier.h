#pragma once

#include <string>
#include <vector>

#include "graph/node.h"

namespace graphc {

/// What is wrong with the operand count, dtypes, shapes or attributes of `node`, whose operands are
/// in `nodes`; empty if nothing is. Relations that depend on symbols are taken on trust.
std::string find_fault(const Node& node, const std::vector<Node>& nodes);

}  // namespace graphc
