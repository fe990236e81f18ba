#pragma once

#include "fusion/clusters.h"

namespace graphc {

/// Joins groups into subgraphs as CINN does: a group with those that it reads and with those that
/// read the same tensor, unless a step that is not compiled would then be both before and after.
/// Returns each group's subgraph, numbered in the order of the groups, and -1 for other clusters.
std::vector<int32_t> find_subgraphs(const Tasks& tasks, const std::vector<Cluster>& groups);

}  // namespace graphc
