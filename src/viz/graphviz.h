#pragma once

#include <string>

#include "viz/drawing.h"

// Graphviz keeps global state, so only one thread may call these.
namespace graphc {

/// The same drawing always gives the same bytes.
std::string to_dot(const Drawing& drawing);

/// Loads Graphviz's renderer, for a `format` such as "svg" or "png". Throws MachineError.
std::string render(const Drawing& drawing, const std::string& format);

}  // namespace graphc
