#pragma once

#include <vector>

#include "program/program.h"

namespace graphc {

/// What a program that fetches nothing is taken to compute, in program order: each result that
/// nothing uses, leaving aside constants and by-products such as a dropout mask. In a training
/// program these are the loss and any gradients that no optimiser applies.
std::vector<ValueId> implicit_outputs(const Program& program);

}  // namespace graphc
