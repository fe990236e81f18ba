#pragma once

#include <vector>

#include "runtime/reference/array.h"
#include "runtime/reference/sized_node.h"

namespace graphc::reference {

/// A fusible primitive or a matmul.
Array evaluate_node(const SizedNode& sized, const std::vector<Array>& operands);

/// A movement primitive, on cells of any meaning. The result has the first operand's dtype.
Array move_elements(const SizedNode& sized, const std::vector<Array>& operands);

/// The operands of a matmul as views of shape [batch..., M, N, K].
std::vector<Array> product_terms(const Array& a, const Array& b);

}  // namespace graphc::reference
