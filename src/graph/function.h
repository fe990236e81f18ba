#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/node.h"

namespace graphc {

/// A closed piece of a graph: `input` nodes and fusible primitives, each after its operands.
/// Its dims may hold symbols, which the caller binds.
struct Function {
  std::vector<Node> nodes;
  std::vector<NodeId> inputs;  ///< Every `input` node, ascending.
  std::vector<NodeId> outputs;
};

/// The nodes `members` of `nodes`, given in a valid order, as a function that returns `outputs`.
/// What they use from outside becomes an input, and is listed in `captured` in the inputs' order.
Function extract_function(const std::vector<Node>& nodes, const std::vector<NodeId>& members,
                          const std::vector<NodeId>& outputs, std::vector<NodeId>& captured);

/// One line per node, such as `%2 = add %0 %1 : float32[S0, 64]`, then `return %2`.
std::string to_text(const Function& function);
/// The inverse of to_text. Lines that start with `#` are comments. Throws InputError.
Function parse_function(std::string_view text);

}  // namespace graphc
