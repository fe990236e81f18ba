#pragma once

#include <map>

#include "program/program.h"

namespace graphc {

/// Maps each list to one of the lists that it is copied from or to, the same for all of them.
/// A family that is an input, a parameter or an output is absent, since those must be tensors.
std::map<ValueId, ValueId> find_list_families(const Program& program);

}  // namespace graphc
