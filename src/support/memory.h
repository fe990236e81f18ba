#pragma once

#include <cstddef>
#include <string_view>

namespace graphc {

inline constexpr std::string_view out_of_memory_message =
    "out of memory. Free some, raise the limit, or use fewer threads (-j) or smaller shapes";

/// Whether the process could not get `bytes` more and some room to work in. A signal handler may
/// call it.
bool is_memory_short(size_t bytes = 0);

}  // namespace graphc
