#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace graphc {

// What readers refuse, so that no later stage needs to. docs/inputs.md lists the same figures.
inline constexpr size_t max_rank = 16;
inline constexpr int64_t max_elements = int64_t{1} << 48;

/// Whether the product of the positive dims is past its limit.
bool exceeds_element_limit(const std::vector<int64_t>& dims);

/// Throws InputError if the rank or the element count is past its limit.
void check_shape_limits(const std::vector<int64_t>& dims);

}  // namespace graphc
