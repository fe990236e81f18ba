#pragma once

#include <vector>

#include "graph/function.h"
#include "kernel/axis_split.h"

// Independent reductions that share a launch, each with a range of blocks and a block for each row.
namespace graphc {

/// Whether a block for each row wastes little.
bool may_share_launch(const AxisSplit& split);

struct ReductionPart {
  AxisSplit split;
  std::vector<size_t> outputs;
};

/// None unless the function is wholly made of such reductions.
std::vector<ReductionPart> find_reduction_parts(const Function& function);

}  // namespace graphc
