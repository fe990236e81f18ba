#pragma once

#include <optional>
#include <vector>

#include "graph/function.h"

// How a function reports an index out of range: through one more output for each check.
namespace graphc {

/// Appends a `fault` output for each different check_index, and returns those checks.
std::vector<NodeId> add_faults(Function& function);

/// The function without those outputs, as schedules want it. Each check_index gets, as its `bits`,
/// the number of the output that reports it.
Function without_faults(Function function);

/// Nothing if the check reads its extent from memory.
std::optional<Dim> extent_checked_by(const Node& check, const std::vector<Node>& nodes);

/// The same for a function that was extracted from `graph_nodes`, where there always is one.
Dim extent_in_graph(const Node& check, const Function& function,
                    const std::vector<NodeId>& captured, const std::vector<Node>& graph_nodes);

}  // namespace graphc
