#pragma once

#include <string>
#include <string_view>

namespace graphc {

/// The definitions of the helper types and functions that `code` uses. Kernels include no header:
/// that halves the compile time, and users need only the NVRTC library.
std::string prelude_for(std::string_view code);

}  // namespace graphc
