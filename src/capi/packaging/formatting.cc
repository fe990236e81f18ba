// Distributions ship fmt only as a shared library, and a server should not need it. This compiles
// the few functions that the rest of the runtime leaves to that library.
#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>

#include <string>

namespace graphc::capi {

using Format = std::string (*)(fmt::string_view, fmt::format_args);

extern const Format kept_format;
const Format kept_format = &fmt::vformat;

}  // namespace graphc::capi
