#include "commands.h"
#include "common_flags.h"
#include "driver/execution/run_program.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

ExitCode run(Invocation& invocation) {
  if (invocation.options.run.save_params == "-") invocation.leave_output_to("--save-params");
  const Target target = open_target(invocation.options.run.device);
  invocation.terminal.note("Running on " + target.description);
  const RunReport report =
      run_program(model_to_execute(invocation), invocation.arguments.text("--output"), target,
                  invocation.options, invocation.log, invocation.arguments.has("--compare"));
  if (invocation.wants_json()) {
    invocation.print(to_json(report));
  } else if (!invocation.terminal.quiet()) {
    for (const RunReport::Output& output : report.outputs) {
      invocation.print(fmt::format("{}  {}{}  {}\n", printable(output.file),
                                   dtype_name(output.dtype), format_dims(output.dims),
                                   printable(output.name)));
    }
  }
  if (!report.comparison) return ExitCode::success;
  if (!invocation.wants_json()) invocation.print(to_text(*report.comparison));
  const bool agrees = report.comparison->verdict() == Comparison::Verdict::agrees;
  return agrees ? ExitCode::success : ExitCode::check_failed;
}

}  // namespace

Command run_command() {
  const Flag output{.names = "-o,--output",
                    .value = "DIR",
                    .help = "Where to write output_0.npy, output_1.npy, ...",
                    .required = true};
  const Flag compare{"--compare", "", "Compare with the unfused program at its declared precision"};
  return {.name = "run",
          .summary = "Run a program or a bundle and write its outputs",
          .examples = {"graphc run samples/mlp -o out --input x=samples/mlp/inputs/x.npy",
                       "graphc run samples/add_relu_train -o out --random-inputs --steps 20"},
          .flags = Flags{model_or_bundle_flag(), output, compare, json_flag(), device_flag()} +
                   input_flags() + training_flags() + build_flags(),
          .run = run};
}

}  // namespace graphc::cli
