#pragma once

#include <string>

#include "plan/plan.h"
#include "viz/drawing.h"

namespace graphc {

/// Renders it if `path` ends in .svg, .png or .pdf, and otherwise writes dot. Throws MachineError.
void save_picture(const Drawing& drawing, const std::string& path);

/// For a strategy's `debug_graphviz_path`: a file, or a folder that gets `plan.dot`.
void save_debug_picture(const Plan& plan, const std::string& path);

}  // namespace graphc
