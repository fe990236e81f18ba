#include "driver/reports/diff_report.h"

#include <fmt/core.h>

#include <optional>

#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

using Figure = std::optional<int64_t>;

Figure fused_bytes(const std::optional<PlanStatistics::Bytes>& bytes) {
  return bytes ? Figure(bytes->fused) : std::nullopt;
}

std::string movement(std::string_view name, Figure before, Figure after, const Style& style) {
  if (!before || !after) return fmt::format("{:<15}unknown", name);
  if (*before == *after) return fmt::format("{:<15}{}, as before", name, *after);
  const std::string change = fmt::format("({:+})", *after - *before);
  return fmt::format("{:<15}{} -> {} {}", name, *before, *after,
                     *after > *before ? style.bad(change) : style.good(change));
}

std::string describe_groups(const std::string& verb, const std::vector<GroupChange>& changes) {
  constexpr size_t most_ops = 6;
  std::string text;
  for (const GroupChange& change : changes) {
    const bool in_both = change.uses_before > 0 && change.uses_after > 0;
    const std::string uses =
        in_both && change.uses_before != change.uses_after
            ? fmt::format("{} -> {} uses", change.uses_before, change.uses_after)
            : counted(change.uses_after > 0 ? change.uses_after : change.uses_before, "use");
    text += fmt::format("{}  {}  {}  {}\n", verb, change.key.hex(), uses,
                        describe_ops(change.ops, most_ops));
    const std::string origin =
        change.replaces ? fmt::format("in place of {:.8}: ", change.replaces->hex()) : "";
    for (const std::string& detail : change.details) {
      text += fmt::format("          {}{}\n", origin, printable(detail));
    }
  }
  return text;
}

void write_movement(JsonWriter& json, Figure before, Figure after) {
  json.object([&] {
    before ? json.field("before", *before) : json.key("before").null();
    after ? json.field("after", *after) : json.key("after").null();
  });
}

void write_groups(JsonWriter& json, const std::vector<GroupChange>& changes) {
  json.rows(changes, [&](const GroupChange& change) {
    json.field("key", change.key.hex());
    write_movement(json.key("uses"), change.uses_before, change.uses_after);
    json.field("ops", change.ops);
    if (change.replaces) json.field("replaces", change.replaces->hex());
    json.field("details", change.details);
  });
}

}  // namespace

std::string diff_text(const PlanDiff& diff, const Style& style) {
  if (diff.identical()) return "The bundles are identical.\n";
  const PlanStatistics& before = diff.before;
  const PlanStatistics& after = diff.after;
  const std::string groups = describe_groups(style.notable("vanished"), diff.vanished) +
                             describe_groups(style.notable("appeared"), diff.appeared) +
                             describe_groups(style.notable("changed "), diff.changed);
  std::vector<std::string> lines = {
      movement("launches", before.launches, after.launches, style),
      movement("bytes", fused_bytes(before.nominal_bytes), fused_bytes(after.nominal_bytes), style),
      movement("unique groups", before.unique_groups, after.unique_groups, style),
      movement("unfused ops", before.unfused, after.unfused, style)};
  if (!before.bytes || !after.bytes) {
    lines[1] += style.faint(fmt::format(" (unknown dims at {})", nominal_dim));
  }
  if (!diff.differing_fields.empty()) {
    lines.push_back("plan.json differs in: " + join(diff.differing_fields, ", "));
  }
  return groups + (groups.empty() ? "" : "\n") + join(lines, "\n") + '\n';
}

std::string diff_json(const PlanDiff& diff, const std::vector<std::string>& failed) {
  const PlanStatistics& before = diff.before;
  const PlanStatistics& after = diff.after;
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("identical", diff.identical());
    json.field("failed", failed);
    write_movement(json.key("launches"), before.launches, after.launches);
    write_movement(json.key("bytes"), fused_bytes(before.bytes), fused_bytes(after.bytes));
    write_movement(json.key("nominal_bytes"), fused_bytes(before.nominal_bytes),
                   fused_bytes(after.nominal_bytes));
    write_movement(json.key("unique_groups"), before.unique_groups, after.unique_groups);
    write_movement(json.key("unfused_ops"), before.unfused, after.unfused);
    write_groups(json.key("appeared"), diff.appeared);
    write_groups(json.key("vanished"), diff.vanished);
    write_groups(json.key("changed"), diff.changed);
    json.field("differing_fields", diff.differing_fields);
  });
}

}  // namespace graphc
