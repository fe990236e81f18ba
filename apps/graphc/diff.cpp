#include <set>

#include "commands.h"
#include "common_flags.h"
#include "driver/reports/diff_report.h"
#include "plan/bundle.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

std::set<std::string> watched_measures(const Arguments& arguments) {
  const std::vector<std::string> names = split(join(arguments.all("--fail-on"), ","), ",; ");
  if (arguments.has("--fail-on") && names.empty()) {
    throw InputError("--fail-on takes launches, bytes or both");
  }
  for (const std::string& name : names) {
    if (name != "launches" && name != "bytes") {
      throw InputError("--fail-on takes launches, bytes or both, not '{}'", printable(name));
    }
  }
  return {names.begin(), names.end()};
}

ExitCode diff(Invocation& call) {
  const std::set<std::string> watched = watched_measures(call.arguments);
  // A kernel file that was edited is a difference to report, not a reason to stop.
  const Plan before = read_bundle(call.arguments.text("A"), Checksums::ignore);
  const Plan after = read_bundle(call.arguments.text("B"), Checksums::ignore);
  const PlanDiff changes = diff_plans(before, after);

  std::vector<std::string> failed;
  if (watched.contains("launches") && changes.launches_grew()) failed.emplace_back("launches");
  if (watched.contains("bytes") && changes.bytes_grew()) failed.emplace_back("bytes");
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
           {"--fail-on", "MEASURES", "Exit 1 only if these grew: launches, bytes or both"},
           json_flag()},
          diff};
}

}  // namespace graphc::cli
