#pragma once

#include <optional>

#include "graph/function.h"

namespace graphc {

/// What the function moves if each table that it only gathers from counts the rows that it reads.
/// Nothing if that is all of its operands.
std::optional<Dim> bytes_with_gathers(const Function& function);

}  // namespace graphc
