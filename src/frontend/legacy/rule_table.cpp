#include <algorithm>
#include <array>

#include "frontend/legacy/op_rule.h"
#include "frontend/legacy_names.h"

namespace graphc {
namespace legacy {
namespace {

constexpr std::string_view gradient_suffix = "_grad";

auto rule_families() {
  return std::array{elementwise_rules(), reduction_rules(), movement_rules(), creation_rules(),
                    network_rules(),     vision_rules(),    training_rules()};
}

const OpRule* find_row(std::string_view legacy_name) {
  for (const std::span<const OpRule> family : rule_families()) {
    for (const OpRule& rule : family) {
      if (rule.legacy_name == legacy_name) return &rule;
    }
  }
  return nullptr;
}

}  // namespace

std::optional<FoundRule> find_rule(std::string_view legacy_name) {
  if (const OpRule* rule = find_row(legacy_name)) {
    return FoundRule{{std::string(rule->pir_name), rule->slots, rule->attributes}, rule->translate};
  }
  if (!legacy_name.ends_with(gradient_suffix)) return std::nullopt;
  legacy_name.remove_suffix(gradient_suffix.size());
  const OpRule* forward = find_row(legacy_name);
  if (forward == nullptr || forward->gradient_slots.empty()) return std::nullopt;
  return FoundRule{{std::string(forward->pir_name).append(gradient_suffix), forward->gradient_slots,
                    forward->attributes, true},
                   forward->translate};
}

}  // namespace legacy

std::optional<std::string> pir_name_of_legacy_op(std::string_view legacy_name) {
  const auto rule = legacy::find_rule(legacy_name);
  if (!rule) return std::nullopt;
  return rule->signature.pir_name;
}

std::vector<std::string> legacy_op_names() {
  std::vector<std::string> names;
  for (const std::span<const legacy::OpRule> family : legacy::rule_families()) {
    for (const legacy::OpRule& rule : family) {
      names.emplace_back(rule.legacy_name);
      if (!rule.gradient_slots.empty()) {
        names.push_back(std::string(rule.legacy_name).append(legacy::gradient_suffix));
      }
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace graphc
