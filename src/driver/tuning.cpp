#include "driver/tuning.h"

#include <algorithm>

#include "plan/statistics.h"
#include "planner/build_plan.h"
#include "planner/plan_functions.h"
#include "support/error.h"
#include "support/file.h"
#include "support/json_reader.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

constexpr int64_t format_version = 1;

Tuning parse_tuning(JsonValue root) {
  if (const int64_t version = root["graphc_tuning"].integer(); version != format_version) {
    throw InputError("its version is {}, and this graphc reads {}", version, format_version);
  }
  Tuning tuning;
  for (const JsonValue row : root["kernels"]) {
    Tuning::Choice choice{std::string(row["config"].text())};
    if (const auto library = row.find("library")) choice.library = library->boolean();
    if (const auto card = row.find("card")) choice.card = card->text();
    if (const auto seconds = row.find("seconds")) choice.seconds = seconds->real();
    if (const auto seconds = row.find("default_seconds")) choice.default_seconds = seconds->real();
    tuning.choices[{std::string(row["key"].text()), std::string(row["arch"].text())}] = choice;
  }
  return tuning;
}

}  // namespace

bool Tuning::names_library() const {
  return std::ranges::any_of(choices, [](const auto& row) { return row.second.library; });
}

std::string Tuning::config_of(const Digest& key, const std::string& arch) const {
  const auto found = choices.find({key.hex(), arch});
  return found == choices.end() ? "" : found->second.config;
}

Tuning read_tuning(const std::string& path) {
  const std::string text = read_file(path);
  try {
    const JsonTape tape = parse_json(text);
    return parse_tuning({tape, 0});
  } catch (const InputError& error) {
    throw InputError("{} is not a file that `graphc tune` wrote: {}", printable(path),
                     error.what());
  }
}

std::string to_json(const Tuning& tuning) {
  return write_json([&](JsonWriter& json) {
    json.field("graphc_tuning", format_version);
    json.key("kernels").rows(tuning.choices, [&](const auto& row) {
      json.field("key", row.first.first);
      json.field("arch", row.first.second);
      json.field("config", row.second.config);
      if (row.second.library) json.field("library", true);
      json.field("card", row.second.card);
      json.field("seconds", row.second.seconds);
      json.field("default_seconds", row.second.default_seconds);
    });
  });
}

std::vector<int32_t> library_ops(const Tuning& tuning, const BuiltPlan& built,
                                 const std::vector<std::string>& architectures) {
  std::vector<int32_t> ops;
  auto original = built.originals.begin();
  for_each_step(built.plan.steps, [&](const Step& step) {
    if (step.kind != Step::Kind::kernel) return;
    const std::vector<int32_t>& own = (original++)->product_ops;
    const auto is_library = [&](const std::string& arch) {
      const auto found =
          tuning.choices.find({built.plan.groups[step.group].key.digest.hex(), arch});
      return found != tuning.choices.end() && found->second.library;
    };
    if (std::ranges::all_of(architectures, is_library))
      ops.insert(ops.end(), own.begin(), own.end());
  });
  return ops;
}

Tuning usable_part(const Tuning& tuning, const Plan& plan, CodegenOptions options,
                   std::vector<std::string>& notices) {
  Tuning usable;
  if (tuning.choices.empty()) return usable;
  for (const PlanGroup& group : plan.groups) {
    for (const std::string& arch : plan.architectures) {
      const auto found = tuning.choices.find({group.key.digest.hex(), arch});
      if (found == tuning.choices.end()) continue;
      if (found->second.library) {
        notices.push_back(
            fmt::format("--tuning: kernel {} stays generated, since a library step would serve "
                        "every architecture, and only {} chose one",
                        found->first.first.substr(0, 12), arch));
      }
      options.arch = arch;
      const std::vector<std::string> known = candidates(key_of(group), options);
      const auto place = std::ranges::find(known, found->second.config);
      if (place == known.end()) {
        notices.push_back(fmt::format(
            "--tuning: this graphc does not know the config '{}' of kernel {} for {}, and uses the "
            "default. Run `graphc tune` again",
            printable(found->second.config), found->first.first.substr(0, 12), arch));
      } else if (place != known.begin()) {
        // The default is left unnamed, so that it shares a cache entry with untuned builds.
        usable.choices.insert(*found);
      }
    }
  }
  return usable;
}

}  // namespace graphc
