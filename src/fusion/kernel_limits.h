#pragma once

#include <cstddef>
#include <set>

#include "graph/node.h"

// What bounds a kernel's parameters, for every pass that makes kernels larger.
namespace graphc {

inline constexpr size_t most_kernel_inputs = 48;
/// Distinct dims that are known only at run time. Each costs a few integer parameters.
inline constexpr size_t most_kernel_sizes = 96;

/// Adds those of the node's extents and starts that are known only at run time.
inline void collect_sizes(const Node& node, std::set<Dim>& sizes) {
  for (const auto* dims : {&node.shape, &node.dims}) {
    for (const Dim& dim : *dims) {
      if (!dim.is_constant()) sizes.insert(dim);
    }
  }
}

}  // namespace graphc
