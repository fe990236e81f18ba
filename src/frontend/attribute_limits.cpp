#include "frontend/attribute_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "support/text.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

/// Elements, seeds, and bounds that may be open.
bool may_be_any_number(std::string_view name) {
  constexpr std::string_view names[] = {
      "starts", "ends",  "steps", "low", "high", "min",          "max",   "y",
      "bias",   "scale", "start", "end", "step", "ignore_index", "t_min", "t_max"};
  return std::ranges::find(names, name) != std::end(names) || name.find("value") != name.npos ||
         name.find("seed") != name.npos;
}

}  // namespace

std::string find_oversized_attribute(const Attributes& attributes) {
  for (const auto& [name, value] : attributes.entries()) {
    if (may_be_any_number(name)) continue;
    std::vector<int64_t> numbers;
    if (const auto* one = std::get_if<int64_t>(&value)) numbers = {*one};
    if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) numbers = *list;
    for (const int64_t number : numbers) {
      if (number >= -max_elements && number <= max_elements) continue;
      return fmt::format("attribute '{}' cannot be {}", printable(name), number);
    }
  }
  return "";
}

}  // namespace graphc
