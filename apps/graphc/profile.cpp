#include "commands.h"
#include "common_flags.h"
#include "driver/execution/profile_program.h"

namespace graphc::cli {
namespace {

ExitCode profile(Invocation& invocation) {
  const Target target = open_target(invocation.options.run.device);
  invocation.terminal.note("Profiling on " + target.description);
  const ProfileReport report = profile_program(
      model_to_execute(invocation),
      {invocation.arguments.has("--every-block"), invocation.arguments.text("--gpu")}, target,
      invocation.options, invocation.log, [&](int done, int total) {
        invocation.terminal.show_progress("Profiling launches", done, total);
      });
  invocation.print(invocation.wants_json() ? to_json(report)
                                           : to_text(report, invocation.terminal.style()));
  return ExitCode::success;
}

}  // namespace

Command profile_command() {
  const Flag every_block{"--every-block", "", "Emulate whole launches rather than a sample"};
  return {.name = "profile",
          .summary = "Count each launch's work, estimate its time, and time it on a GPU",
          .examples = {"graphc profile samples/mlp --shape x=64,32"},
          .flags = Flags{model_or_bundle_flag(), json_flag(), kernel_device_flag(), gpu_flag(),
                         every_block, seed_flag()} +
                   build_flags(),
          .run = profile};
}

}  // namespace graphc::cli
