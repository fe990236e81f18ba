#pragma once

#include <vector>

#include "graph/function.h"

namespace graphc::reference {

/// A node with numbers for its symbols.
struct SizedNode {
  const Node* node = nullptr;
  std::vector<int64_t> shape;
  std::vector<int64_t> dims;

  // Of a product.
  int64_t terms = 0;
  DType factor_dtype = DType::opaque;
  bool weighs_by_softmax = false;  ///< An operand comes from an `exp` that comes from a maximum.
};

/// The function's nodes at these sizes, up to the first that does not fit its operands, such as
/// a slice that leaves its tensor. Throws InputError for a symbol that has no value.
std::vector<SizedNode> size_nodes(const Function& function, const Bindings& symbols);

/// All of the nodes. Throws InputError for one that does not fit.
std::vector<SizedNode> size_all_nodes(const Function& function, const Bindings& symbols);

}  // namespace graphc::reference
