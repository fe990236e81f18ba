#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// Text from a file, made safe to show: control codes and invalid UTF-8 become `\xNN`.
std::string printable(std::string_view text);

/// The non-empty pieces of `text` between any of the `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// The candidate with the least edit distance to `name`; empty if there are no candidates.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);

/// Such as "1 op" or "3 ops".
std::string counted(int64_t count, std::string_view noun);

/// Decimal units, such as "416 MB".
std::string format_bytes(uint64_t bytes);

}  // namespace graphc
