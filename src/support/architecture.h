#pragma once

#include <string_view>

namespace graphc {

/// 90 for "sm_90" and "sm_90a"; 0 for what is not the name of a GPU architecture.
constexpr int architecture_number(std::string_view name) {
  if (!name.starts_with("sm_")) return 0;
  name.remove_prefix(3);
  if (name.ends_with('a') || name.ends_with('f')) name.remove_suffix(1);
  if (name.size() < 2 || name.size() > 4) return 0;
  int number = 0;
  for (const char digit : name) {
    if (digit < '0' || digit > '9') return 0;
    number = 10 * number + (digit - '0');
  }
  return number;
}

}  // namespace graphc
