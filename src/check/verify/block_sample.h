#pragma once

#include <map>
#include <string>

#include "check/verify/block_runner.h"

namespace graphc {

/// The blocks that were run, by their numbers.
using BlockSample = std::map<int64_t, BlockRun>;

/// Runs the first and the last blocks, which hold the padding and the ragged edges, those where the
/// launch passes from one output to another, and as many spread between as there is time for.
BlockSample sample_blocks(BlockRunner& runner, const Experiment& experiment,
                          const Variant& variant);

/// A sample cannot show that every element gets written, but it can give reason to doubt it. This
/// says what the reason is; it is empty if there is none.
std::string doubt_about_coverage(const BlockSample& sample, const Experiment& experiment,
                                 const Variant& variant);

}  // namespace graphc
