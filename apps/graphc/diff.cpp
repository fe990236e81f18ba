#include <set>

#include "commands.h"
#include "common_flags.h"
#include "driver/reports/diff_report.h"
#include "plan/bundle.h"
#include "planner/plan_functions.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

std::set<std::string> watched_measures(const Arguments& arguments) {
  const std::vector<std::string> names = split(join(arguments.all("--fail-on"), ","), ",; ");
  if (arguments.has("--fail-on") && names.empty()) {
    throw InputError("--fail-on takes one or more of launches, bytes and unfused");
  }
  for (const std::string& name : names) {
    if (name != "launches" && name != "bytes" && name != "unfused") {
      throw InputError("--fail-on takes one or more of launches, bytes and unfused, not '{}'",
                       printable(name));
    }
  }
  return {names.begin(), names.end()};
}

ExitCode diff(Invocation& call) {
  const std::set<std::string> watched = watched_measures(call.arguments);
  // A kernel file that was edited is a difference to report, not a reason to stop.
  const auto open = [&](const char* name) {
    return open_bundle(call.arguments.text(name), Checksums::ignore, check_plan_functions);
  };
  const Bundle before = open("A");
  const Bundle after = open("B");
  PlanDiff changes = diff_plans(before.plan, after.plan);
  if (before.weights_checksum != after.weights_checksum) {
    changes.differing_fields.emplace_back("weights");
  }

  std::vector<std::string> failed;
  if (watched.contains("launches") && changes.has_more_launches) failed.emplace_back("launches");
  if (watched.contains("bytes") && changes.moves_more_bytes) failed.emplace_back("bytes");
  if (watched.contains("unfused") && changes.after.unfused > changes.before.unfused) {
    failed.emplace_back("unfused");
  }
  call.print(call.wants_json() ? diff_json(changes, failed)
                               : diff_text(changes, call.terminal.style()));
  if (!failed.empty()) throw CheckFailure("{} grew", join(failed, " and "));
  return watched.empty() && !changes.identical() ? ExitCode::check_failed : ExitCode::success;
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Compare two bundles: exit 0 if they are identical, else 1",
          {"graphc diff old.bundle new.bundle",
           "graphc diff old.bundle new.bundle --fail-on launches,bytes"},
          {{.names = "A", .help = "The earlier bundle", .required = true},
           {.names = "B", .help = "The later bundle", .required = true},
           {"--fail-on", "MEASURES", "Exit 1 only if these grew: launches, bytes, unfused"},
           json_flag()},
          diff};
}

}  // namespace graphc::cli
