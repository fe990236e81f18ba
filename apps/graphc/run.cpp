#include "commands.h"
#include "common_flags.h"
#include "driver/execution/run_program.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

ExitCode run(Invocation& invocation) {
  const Target target = open_target(invocation.options.run.device);
  invocation.terminal.note("Running on " + target.description);
  const RunReport report =
      run_program(invocation.arguments.text("MODEL"), invocation.arguments.text("--output"), target,
                  invocation.options, invocation.log);
  if (invocation.wants_json()) {
    invocation.print(to_json(report));
  } else if (!invocation.terminal.quiet()) {
    for (const RunReport::Output& output : report.outputs) {
      invocation.print(fmt::format("{}  {}{}  {}\n", printable(output.file),
                                   dtype_name(output.dtype), format_dims(output.dims),
                                   printable(output.name)));
    }
  }
  return ExitCode::success;
}

}  // namespace

Command run_command() {
  const Flag output{.names = "-o,--output",
                    .value = "DIR",
                    .help = "Where to write output_0.npy, output_1.npy, ...",
                    .required = true};
  return {.name = "run",
          .summary = "Run a program or a bundle and write its outputs",
          .examples = {"graphc run samples/mlp -o out --input x=samples/mlp/inputs/x.npy",
                       "graphc run samples/add_relu_train -o out --random-inputs --steps 20"},
          .flags = Flags{model_flag(), output, json_flag(), device_flag()} + input_flags() +
                   training_flags() + build_flags(),
          .run = run};
}

}  // namespace graphc::cli
