#include "commands.h"
#include "common_flags.h"
#include "driver/reports/explain_report.h"

namespace graphc::cli {
namespace {

ExitCode explain(Invocation& call) {
  const Explanation explanation =
      explain_program(open_model_argument(call), call.options, call.log);
  call.print(call.wants_json() ? explanation_json(explanation)
                               : explanation_text(explanation, call.terminal.style()));
  return ExitCode::success;
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Say why ops are left out, groups are not merged and kernels miss the cache",
          {"graphc explain samples/resnet --deny-ops relu"},
          Flags{model_flag(), json_flag()} + build_flags(),
          explain};
}

}  // namespace graphc::cli
