#include "frontend/legacy_names.h"

#include <map>

namespace graphc {
namespace {

const std::map<std::string_view, std::string_view>& renamed_ops() {
  static const std::map<std::string_view, std::string_view> names = {
      {"elementwise_add", "add"},      {"elementwise_sub", "subtract"}, {"reduce_sum", "sum"},
      {"elementwise_mul", "multiply"}, {"elementwise_div", "divide"},   {"matmul_v2", "matmul"}};
  return names;
}

}  // namespace

std::optional<std::string> pir_name_of_legacy_op(std::string_view legacy_name) {
  const auto found = renamed_ops().find(legacy_name);
  if (found == renamed_ops().end()) return std::nullopt;
  return std::string(found->second);
}

std::vector<std::string> legacy_op_names() {
  std::vector<std::string> names;
  for (const auto& entry : renamed_ops()) names.emplace_back(entry.first);
  return names;
}

}  // namespace graphc
