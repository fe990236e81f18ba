#pragma once

#include <string>

namespace graphc {

/// graphc's version and build, the NVRTC that it would use, and the versions of its file formats.
std::string describe_versions();

}  // namespace graphc
