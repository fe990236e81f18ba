#pragma once

#include <cstddef>

#include "tensor/limits.h"

namespace graphc {

// What readers refuse, so that no later stage needs to. docs/inputs.md lists the same figures.
inline constexpr size_t max_program_bytes = size_t{1} << 30;
inline constexpr size_t max_ops = 2'000'000;
inline constexpr size_t max_values = 8'000'000;
inline constexpr int max_block_depth = 64;

}  // namespace graphc
