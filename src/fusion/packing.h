#pragma once

#include "fusion/clusters.h"

namespace graphc {

/// Puts elementwise groups that do not wait for each other side by side in one launch, each with
/// its own range of blocks. This saves launches rather than bytes. Parts of a program that have
/// nothing in common stay apart, so that each keeps the key that it would have alone.
std::vector<Cluster> pack_side_by_side(const Graph& graph, const Tasks& tasks,
                                       std::vector<Cluster> groups, const FusionOptions& options);

}  // namespace graphc
