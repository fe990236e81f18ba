#include "driver/reports/keys_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

std::vector<const PlanGroup*> sorted_groups(const Plan& plan) {
  std::vector<const PlanGroup*> groups;
  for (const PlanGroup& group : plan.groups) groups.push_back(&group);
  std::sort(groups.begin(), groups.end(), [](const PlanGroup* a, const PlanGroup* b) {
    return std::tie(b->uses, a->key.digest) < std::tie(a->uses, b->key.digest);
  });
  return groups;
}

}  // namespace

std::string keys_text(const Plan& plan, const Style& style) {
  std::vector<std::string> paragraphs;
  for (const PlanGroup* group : sorted_groups(plan)) {
    std::string paragraph =
        fmt::format("{}  {}\n", style.strong(group->key.digest.hex()), counted(group->uses, "use"));
    for (const std::string& line : split(group->key.text, "\n")) paragraph += "  " + line + '\n';
    paragraphs.push_back(paragraph);
  }
  return join(paragraphs, "\n");
}

std::string keys_json(const Plan& plan) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.key("keys").rows(sorted_groups(plan), [&](const PlanGroup* group) {
      json.field("key", group->key.digest.hex());
      json.field("uses", group->uses);
      json.field("text", group->key.text);
    });
  });
}

}  // namespace graphc
