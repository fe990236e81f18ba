#pragma once

#include <cstdint>

#include "launch/launch.h"

namespace graphc {

/// What a kernel is passed for `scalar`, given the value of its dim.
uint64_t scalar_bits(const ScalarArgument& scalar, int64_t value);

}  // namespace graphc
