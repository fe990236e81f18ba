#pragma once

#include <vector>

#include "check/reference/array.h"
#include "check/reference/sized_node.h"

namespace graphc::reference {

/// A fusible primitive or a matmul.
Array evaluate_node(const SizedNode& sized, const std::vector<Array>& operands);

/// A movement primitive, on cells of any meaning. The result has the first operand's dtype.
Array move_elements(const SizedNode& sized, const std::vector<Array>& operands);

/// Every element of a `constant` or a `size`.
Cell uniform_value(const SizedNode& sized);

}  // namespace graphc::reference
