#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace graphc::released {

using Symbols = std::map<std::string, int64_t>;

/// The value of a dim such as "2*S0 + floordiv(S1 + 1, 2)". Throws for anything that the first
/// release's page on bundles does not describe.
int64_t evaluate_expression(std::string_view text, const Symbols& symbols);

}  // namespace graphc::released
