#include "driver/caching/cache_report.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "driver/caching/kernel_entry.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

using Facts = std::vector<std::pair<std::string, std::string>>;

std::string document(const std::function<void(JsonWriter&)>& fill) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    fill(json);
  });
}

std::string count_of_entries(int64_t count) {
  return fmt::format("{} {}", count, count == 1 ? "entry" : "entries");
}

/// In the units that limits are given in, so that a limit of 5G does not show as 5.37 GB.
std::string binary_size(uint64_t bytes) {
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.{}f} {}", size, bytes < 1024 ? 0 : 1, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} TiB", size);
}

std::string utc_text(cache::Time time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields);
  return text.data();
}

std::string_view name_of(cache::Health health) {
  switch (health) {
    case cache::Health::whole: return "whole";
    case cache::Health::damaged: return "damaged";
    case cache::Health::other_version: return "other_version";
  }
  return {};
}

/// An entry without its bulk.
struct Row {
  cache::StoredEntry stored;
  cache::Health health;
  Facts facts;
};

Row row_of(const InspectedEntry& inspected) {
  Row row{inspected.stored, inspected.health, {}};
  const cache::Entry& entry = inspected.entry;
  if (inspected.health != cache::Health::whole) return row;
  if (entry.id.kind == cache::Kind::program) {
    row.facts = {{"model", printable(entry.part("model"))}};
  } else {
    const KernelRecipe recipe = recipe_in(entry);
    row.facts = {{"key", digest_of(recipe.key).hex()}, {"arch", printable(recipe.options.arch)}};
  }
  return row;
}

/// As row_of, with all else that is short enough to read.
Row detailed_row_of(const InspectedEntry& inspected) {
  Row row = row_of(inspected);
  const cache::Entry& entry = inspected.entry;
  if (inspected.health != cache::Health::whole) return row;
  const auto add = [&](const std::string& name, const std::string& part) {
    std::vector<std::string> lines = split(entry.part(part), "\n");
    std::ranges::transform(lines, lines.begin(), printable);
    row.facts.emplace_back(name, join(lines, "\n"));
  };
  if (entry.id.kind == cache::Kind::program) {
    for (const char* part : {"file", "graphc", "nvrtc", "options", "kernels"}) add(part, part);
  } else {
    for (const char* part : {"fast_math", "block_size", "graphc", "nvrtc", "nvrtc_version"}) {
      add(part, part);
    }
    add("key_text", "key");
  }
  return row;
}

std::string rows_as_json(const std::vector<Row>& rows) {
  return document([&](JsonWriter& json) {
    json.key("entries").rows(rows, [&](const Row& row) {
      json.field("entry", row.stored.id.digest.hex());
      json.field("kind", name_of(row.stored.id.kind));
      json.field("bytes", row.stored.bytes);
      json.field("last_used", utc_text(row.stored.last_used));
      json.field("state", name_of(row.health));
      for (const auto& [name, value] : row.facts) json.field(name, value);
    });
  });
}

std::string heading(const Row& row) {
  return fmt::format(
      "{}  {:7}  {:>10}  {}{}", row.stored.id.digest.hex(), name_of(row.stored.id.kind),
      binary_size(row.stored.bytes), utc_text(row.stored.last_used),
      row.health == cache::Health::whole ? "" : fmt::format("  {}", name_of(row.health)));
}

}  // namespace

std::string report_statistics(const cache::Listing& listing, const CacheOptions& options,
                              ReportForm form) {
  int64_t kernels = 0;
  int64_t programs = 0;
  uint64_t bytes = 0;
  for (const cache::StoredEntry& stored : listing.entries) {
    if (stored.id.kind == cache::Kind::note) continue;
    ++(stored.id.kind == cache::Kind::kernel ? kernels : programs);
    bytes += stored.bytes;
  }
  if (form == ReportForm::text) {
    return fmt::format(
        "Folder       {}\nKernels      {}\nPrograms     {}\nSize         {} of {}\n"
        "Stray files  {}\n",
        printable(options.directory), kernels, programs, binary_size(bytes),
        binary_size(options.max_bytes), listing.strays.size());
  }
  return document([&](JsonWriter& json) {
    json.field("directory", options.directory);
    json.field("entries", kernels + programs);
    json.field("kernels", kernels);
    json.field("programs", programs);
    json.field("bytes", bytes);
    json.field("max_bytes", options.max_bytes);
    json.field("strays", listing.strays);
  });
}

std::string report_listing(cache::Store& store, ReportForm form) {
  std::vector<Row> rows;
  for (const cache::StoredEntry& stored : store.list().entries) {
    if (stored.id.kind == cache::Kind::note) continue;
    if (const auto inspected = inspect(store, stored)) rows.push_back(row_of(*inspected));
  }
  std::ranges::reverse(rows);
  if (form == ReportForm::json) return rows_as_json(rows);

  std::string text;
  for (const Row& row : rows) {
    text += heading(row);
    for (const auto& [name, value] : row.facts) text += fmt::format("  {} {}", name, value);
    text += '\n';
  }
  return text;
}

std::string report_entries(const std::vector<InspectedEntry>& entries, ReportForm form) {
  std::vector<Row> rows;
  for (const InspectedEntry& inspected : entries) rows.push_back(detailed_row_of(inspected));
  if (form == ReportForm::json) return rows_as_json(rows);

  std::vector<std::string> paragraphs;
  for (const Row& row : rows) {
    std::string& text = paragraphs.emplace_back(heading(row) + '\n');
    for (const auto& [name, value] : row.facts) {
      std::string_view label = name;
      for (const std::string& line : split(value, "\n")) {
        text += fmt::format("  {:14} {}\n", std::exchange(label, ""), line);
      }
    }
  }
  return join(paragraphs, "\n");
}

std::string report_verification(const CacheVerification& verification, bool repaired,
                                ReportForm form) {
  if (form == ReportForm::json) {
    return document([&](JsonWriter& json) {
      json.field("checked", verification.checked);
      json.field("other_version", verification.other_version);
      json.field("recompiled", verification.recompiled);
      json.field("other_toolchain", verification.other_toolchain);
      json.key("faults").rows(verification.faults, [&](const EntryFault& fault) {
        json.field("entry", fault.id.digest.hex());
        json.field("kind", name_of(fault.id.kind));
        json.field("problem", fault.problem);
        json.field("removed", repaired);
      });
      json.field("strays", verification.strays);
    });
  }
  std::string text;
  for (const EntryFault& fault : verification.faults) {
    text +=
        fmt::format("{}: {}{}\n", fault.id.file_name(), fault.problem, repaired ? "; removed" : "");
  }
  for (const std::string& stray : verification.strays) {
    text += fmt::format("{}: a stray file, left alone\n", printable(stray));
  }
  text += fmt::format("Checked {}: {} faulty", count_of_entries(verification.checked),
                      verification.faults.size());
  const auto mention = [&](int count, std::string_view what) {
    if (count > 0) text += fmt::format(", {} {}", count, what);
  };
  mention(verification.other_version, "of another format version");
  mention(verification.recompiled, "recompiled");
  mention(verification.other_toolchain, "not recompiled, being from another graphc or NVRTC");
  return text + '\n';
}

std::string report_removal(const cache::Removed& removed, ReportForm form) {
  if (form == ReportForm::text) {
    return fmt::format("Removed {} ({})\n", count_of_entries(removed.entries),
                       binary_size(removed.bytes));
  }
  return document([&](JsonWriter& json) {
    json.field("removed", removed.entries);
    json.field("bytes", removed.bytes);
  });
}

std::string report_transfer(const cache::Transferred& transferred, std::string_view verb,
                            ReportForm form) {
  if (form == ReportForm::text) {
    return fmt::format("{} ({}) {}\n", count_of_entries(transferred.entries),
                       binary_size(transferred.bytes), verb);
  }
  return document([&](JsonWriter& json) {
    json.field(verb, transferred.entries);
    json.field("bytes", transferred.bytes);
    json.field("damaged", transferred.damaged);
    json.field("skipped", transferred.skipped);
  });
}

}  // namespace graphc
