#pragma once

#include "fusion/live_order.h"
#include "kernel/target.h"

namespace graphc {

/// Cuts each running total over a few long lines into pieces. Each piece gets totals of its own,
/// the pieces' last totals are run through in turn, and the two are combined.
bool split_scans(Graph& graph, const LiveOrder& order, const GpuTarget& target);

}  // namespace graphc
