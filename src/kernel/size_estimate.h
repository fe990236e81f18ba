#pragma once

#include "graph/node.h"

// Rough sizes to compare choices by. They never affect a result.
namespace graphc {

/// With a typical value for each unknown dim.
double estimated_elements(const Shape& shape);

inline double estimated_bytes(const Node& node) {
  return estimated_elements(node.shape) * dtype_size(node.dtype);
}

}  // namespace graphc
