#pragma once

#include "fusion/setup/fixed_values.h"
#include "fusion/tasks.h"

namespace graphc {

/// Moves what setup will compute out of loops and branches, so that a weight which several blocks
/// use is prepared once. Returns whether anything changed.
bool hoist_fixed_values(Graph& graph, const LiveOrder& order);

/// Marks the tasks that give the prepared values, or affordable ones that are stored anyway, and
/// the tasks that those need.
void mark_setup_tasks(const Graph& graph, const LiveOrder& order, const FixedValues& fixed,
                      Tasks& tasks);

}  // namespace graphc
