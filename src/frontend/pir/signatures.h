#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "frontend/program_builder.h"

// A PIR file numbers an op's operands and does not name them, and the numbering has changed
// between releases with no mark on the op.
namespace graphc {

/// Respells an op of an older release as the newest one spells it. Refuses an op whose operands
/// suit no release that graphc knows.
void settle_signature(Op& op, const ProgramBuilder& program);

/// In the newest release. Nothing for an op that graphc does not lower.
std::optional<size_t> operand_count_of(const std::string& name);

}  // namespace graphc
