#pragma once

#include <string>

#include "driver/compile.h"
#include "driver/style.h"

namespace graphc {

/// A sentence that names the ops which graphc cannot execute; empty if there are none.
std::string why_not_runnable(const ProgramSummary& summary);

/// What was fused, what was left out, what was cached and how much memory traffic was saved.
std::string compile_text(const CompiledProgram& program, const std::string& label,
                         const Options& options, const Style& style);

std::string compile_json(const CompiledProgram& program, const Options& options);

}  // namespace graphc
