#include <fmt/core.h>

#include "driver/execution/tune_program.h"
#include "plan/statistics.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

std::string describe_trials(const TuneReport& report) {
  std::string text;
  for (const TuneReport::Kernel& kernel : report.kernels) {
    if (!kernel.library) continue;
    const TuneReport::LibraryTrial& trial = *kernel.library;
    text += fmt::format("{} as a library step", kernel.key.substr(0, 12));
    text += trial.refusal.empty()
                ? fmt::format(": a whole call takes {:.1f} us instead of {:.1f}{}\n",
                              trial.call_seconds * 1e6, trial.earlier_call_seconds * 1e6,
                              trial.is_chosen ? ", so it is chosen" : "")
                : fmt::format(" is not chosen: {}\n", trial.refusal);
  }
  return text;
}

void write_trial(JsonWriter& json, const TuneReport::LibraryTrial& trial) {
  json.field("library", trial.is_chosen);
  if (!trial.refusal.empty()) {
    json.field("library_refusal", trial.refusal);
    return;
  }
  json.field("call_seconds", trial.earlier_call_seconds);
  json.field("library_call_seconds", trial.call_seconds);
}

}  // namespace

std::string to_text(const TuneReport& report, const Style& style) {
  if (report.kernels.empty()) return "The program launches no generated kernel.\n";
  std::string text = style.strong(fmt::format("{:<13}{:<17}{:>11}{:>10}  {:<38}ops", "key", "kind",
                                              "default us", "tuned us", "config"));
  text += "\n";
  std::string faults;
  double before = 0;
  double after = 0;
  for (const TuneReport::Kernel& kernel : report.kernels) {
    const TuneReport::Candidate& chosen = kernel.candidates[kernel.chosen];
    before += kernel.candidates[0].seconds;
    after += chosen.seconds;
    text += fmt::format("{:<13}{:<17}{:>11.1f}{:>10.1f}  {:<38}{}\n", kernel.key.substr(0, 12),
                        kernel.kind, kernel.candidates[0].seconds * 1e6, chosen.seconds * 1e6,
                        chosen.config, printable(describe_ops(kernel.ops, 4)));
    for (const TuneReport::Candidate& candidate : kernel.candidates) {
      if (candidate.fault.empty()) continue;
      faults += fmt::format("{} with {} is wrong, and was not chosen: {}\n",
                            kernel.key.substr(0, 12), candidate.config, candidate.fault);
    }
  }
  return text +
         fmt::format("The kernels took {:.1f} us on {}, and now take {:.1f} us.\n", before * 1e6,
                     printable(report.card), after * 1e6) +
         faults + describe_trials(report);
}

std::string to_json(const TuneReport& report) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("card", report.card);
    json.field("arch", report.architecture);
    json.key("kernels").rows(report.kernels, [&](const TuneReport::Kernel& kernel) {
      json.field("key", kernel.key);
      json.field("kind", kernel.kind);
      json.field("ops", kernel.ops);
      json.field("config", kernel.candidates[kernel.chosen].config);
      if (kernel.library) write_trial(json, *kernel.library);
      json.key("candidates").rows(kernel.candidates, [&](const TuneReport::Candidate& candidate) {
        json.field("config", candidate.config);
        json.field("seconds", candidate.seconds);
        if (!candidate.fault.empty()) json.field("fault", candidate.fault);
      });
    });
  });
}

}  // namespace graphc
