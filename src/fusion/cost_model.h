#pragma once

#include "graph/node.h"
#include "kernel/size_estimate.h"

// Rough figures to compare choices by. They never affect a result.
namespace graphc {

/// Instructions per element, roughly.
double arithmetic_cost(const Node& node);

}  // namespace graphc
