#include "commands.h"
#include "common_flags.h"
#include "driver/pipeline.h"
#include "driver/reports/keys_report.h"

namespace graphc::cli {
namespace {

ExitCode keys(Invocation& call) {
  const Plan plan = plan_program(open_model_argument(call), call.options, call.log).built.plan;
  call.print(call.wants_json() ? keys_json(plan) : keys_text(plan, call.terminal.style()));
  return ExitCode::success;
}

}  // namespace

Command keys_command() {
  return {"keys",
          "Show each unique group's digest, use count and readable key",
          {"graphc keys samples/add_relu"},
          Flags{model_flag(), json_flag()} + build_flags(),
          keys};
}

}  // namespace graphc::cli
