#pragma once

#include <map>

#include "fusion/clusters.h"

namespace graphc {

/// Why a task (second) does not share a kernel with a task that it reads (first).
using Refusals = std::map<std::pair<TaskId, TaskId>, const char*>;

/// Merges tasks whose threads can go over the same elements: first each with those it reads,
/// largest saving first, and then those that read the same tensor.
std::vector<Cluster> merge_tasks(const Graph& graph, const Tasks& tasks,
                                 const FusionOptions& options, Refusals& refusals);

}  // namespace graphc
