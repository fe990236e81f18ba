#pragma once

#include <optional>

#include "driver/execution/target.h"
#include "frontend/model_file.h"

// A plan for unknown dims may rest on guesses (shape/guess.h), such as that a squeezed dim is 1.
namespace graphc {

bool has_guesses(const Plan& plan);

/// False if a guess of the plan's is wrong for inputs of these sizes. It is cheap, and true where
/// the sizes are wrong in any other way: the run then says how.
bool guesses_suit(const Plan& plan, const InputSizes& sizes);

/// Nothing if `plan` suits the sizes. Otherwise a plan of the same program whose guesses are right
/// for them. Its dims are as unknown as the first plan's, so it serves other such sizes too.
/// `options` are those that `plan` was made with.
std::optional<Plan> replan_for_sizes(const Plan& plan, const InputSizes& sizes,
                                     const ModelFile& file, const Target& target, Options options,
                                     BuildLog& log);

}  // namespace graphc
