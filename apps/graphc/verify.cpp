#include "commands.h"
#include "common_flags.h"
#include "driver/execution/verify_program.h"

namespace graphc::cli {
namespace {

ExitCode verify(Invocation& invocation) {
  const Target target = open_target(invocation.options.run.device);
  invocation.terminal.note("Verifying on " + target.description);
  VerifyReport report =
      verify_program(invocation.arguments.text("MODEL"), invocation.arguments.text("--output", "."),
                     target, invocation.options, invocation.log, [&](int done, int total) {
                       invocation.terminal.show_progress("Verifying kernels", done, total);
                     });
  report.is_strict = invocation.arguments.has("--strict");
  invocation.print(invocation.wants_json() ? to_json(report)
                                           : to_text(report, invocation.terminal.style()));
  return report.succeeded() ? ExitCode::success : ExitCode::check_failed;
}

}  // namespace

Command verify_command() {
  Flag model = model_flag();
  model.help += ", or a .key file";
  const Flag output{"-o,--output", "DIR", "Where to write the keys of failed kernels. Default: ."};
  const Flag strict{"--strict", "", "Also exit with 1 if a kernel is only partly checked"};
  return {.name = "verify",
          .summary = "Check every kernel against the reference evaluator",
          .examples = {"graphc verify samples/llama"},
          .flags = Flags{model, output, strict, json_flag(), kernel_device_flag(), seed_flag()} +
                   build_flags(),
          .run = verify};
}

}  // namespace graphc::cli
