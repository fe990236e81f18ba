#include "commands.h"
#include "common_flags.h"
#include "driver/execution/bench_program.h"
#include "driver/execution/profile_program.h"

namespace graphc::cli {
namespace {

std::string estimate(Invocation& invocation, const Target& target) {
  const ProfileReport report =
      profile_program(model_to_execute(invocation), {.gpu = invocation.arguments.text("--gpu")},
                      target, invocation.options, invocation.log, [&](int done, int total) {
                        invocation.terminal.show_progress("Counting launches", done, total);
                      });
  if (!invocation.wants_json()) return describe_estimate(report);
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("device", report.device);
    write_estimate(json, report);
  });
}

ExitCode bench(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  std::optional<int64_t> runs;
  if (arguments.has("--runs")) runs = arguments.integer("--runs", 1, 1, 100'000'000);
  // Naming a card asks for its estimate, whichever card is here.
  const std::string& device = invocation.options.run.device;
  if (arguments.has("--gpu") && device == "cuda") {
    throw InputError("--gpu asks for an estimate, and --device cuda for a measurement; give one");
  }
  const Target target = open_target(arguments.has("--gpu") ? "emulator" : device);
  if (target.kind != "cuda") {
    invocation.terminal.note("Estimating with " + target.description);
    invocation.print(estimate(invocation, target));
    return ExitCode::success;
  }
  invocation.terminal.note("Timing on " + target.description);
  const BenchReport report =
      bench_program(model_to_execute(invocation), runs, target, invocation.options, invocation.log);
  invocation.print(invocation.wants_json() ? to_json(report) : to_text(report));
  return ExitCode::success;
}

}  // namespace

Command bench_command() {
  const Flag runs{"--runs", "N", "How many calls to time. Default: two seconds' worth"};
  return {
      .name = "bench",
      .summary = "Time a whole model on a GPU, or estimate its time without one",
      .examples = {"graphc bench samples/mlp --shape x=64,32",
                   "graphc bench samples/mlp --shape x=64,32 --gpu t4"},
      .flags = Flags{model_or_bundle_flag(), json_flag(), kernel_device_flag(), gpu_flag(), runs} +
               input_flags() + build_flags(),
      .run = bench};
}

}  // namespace graphc::cli
