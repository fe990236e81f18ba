#include "driver/reports/explain_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "plan/statistics.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

std::string describe_case(const std::string& subject, const std::string& reason,
                          const Explanation::Occurrences& where, const Style& style) {
  constexpr size_t most_layers = 3;
  std::string text =
      fmt::format("  {}{}: {}\n", printable(subject),
                  where.count > 1 ? fmt::format(" x{}", where.count) : "", printable(reason));
  for (size_t index = 0; index < std::min(where.layers.size(), most_layers); ++index) {
    text += "    " + style.faint("in " + printable(where.layers[index])) + '\n';
  }
  if (where.layers.size() > most_layers) {
    text += "    " + style.faint(fmt::format("and {} more", where.layers.size() - most_layers));
    text += '\n';
  }
  return text;
}

std::string describe_misses(const Explanation& explanation) {
  constexpr size_t most_ops = 6;
  if (!explanation.cache_enabled) return "  the cache is off, so every launch is compiled\n";
  if (explanation.misses.empty() && explanation.kernel_count > 0) {
    return fmt::format("  none: the cache has the {}\n",
                       counted(explanation.kernel_count, "kernel"));
  }
  std::string text;
  for (const Explanation::Miss& miss : explanation.misses) {
    text += fmt::format("  {} for {}: {}\n", miss.key.hex(), printable(miss.cause.arch),
                        describe_ops(miss.ops, most_ops));
    for (const std::string& difference : miss.cause.differences) {
      text += "    " + printable(difference) + '\n';
    }
  }
  return text;
}

void write_occurrences(JsonWriter& json, const Explanation::Occurrences& where) {
  json.field("count", where.count);
  json.field("layers", where.layers);
}

}  // namespace

std::string explanation_text(const Explanation& explanation, const Style& style) {
  std::string left_out;
  for (const Explanation::LeftOut& row : explanation.left_out) {
    const std::string detail = row.detail.empty() ? "" : " (" + row.detail + ")";
    left_out += describe_case(row.op, row.reason + detail, row.where, style);
  }
  std::string refused;
  for (const Explanation::Unmerged& row : explanation.refused_merges) {
    refused += describe_case(row.producer + " -> " + row.consumer, row.reason, row.where, style);
  }
  const auto section = [&](std::string_view heading, const std::string& body) {
    return style.strong(heading) + '\n' + (body.empty() ? "  none\n" : body);
  };
  return join({section("Ops left out", left_out), section("Merges refused", refused),
               section("Cache misses", describe_misses(explanation))},
              "\n");
}

std::string explanation_json(const Explanation& explanation) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.key("left_out").rows(explanation.left_out, [&](const Explanation::LeftOut& row) {
      json.field("op", row.op);
      json.field("reason", row.reason);
      json.field("detail", row.detail);
      write_occurrences(json, row.where);
    });
    json.key("refused_merges").rows(explanation.refused_merges, [&](const auto& row) {
      json.field("producer", row.producer);
      json.field("consumer", row.consumer);
      json.field("reason", row.reason);
      write_occurrences(json, row.where);
    });
    json.field("cache_enabled", explanation.cache_enabled);
    json.key("misses").rows(explanation.misses, [&](const Explanation::Miss& miss) {
      json.field("key", miss.key.hex());
      json.field("arch", miss.cause.arch);
      json.field("entry", miss.cause.entry.hex());
      const std::optional<Digest>& nearest = miss.cause.nearest_entry;
      json.key("nearest_entry");
      nearest ? json.value(nearest->hex()) : json.null();
      json.field("ops", miss.ops);
      json.field("differences", miss.cause.differences);
    });
  });
}

}  // namespace graphc
