#include <filesystem>

#include "commands.h"
#include "common_flags.h"
#include "driver/execution/tune_program.h"
#include "support/file.h"

namespace graphc::cli {
namespace {

constexpr int64_t usual_candidates = 8;

ExitCode tune(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const TuneOptions options{
      static_cast<size_t>(arguments.integer("--candidates", usual_candidates, 1)),
      arguments.has("--static"), !arguments.has("--no-library")};
  const std::string path = arguments.text("--output");
  if (path == "-") invocation.leave_output_to("--output");
  // Read first, so that a file which is something else is refused before the long part.
  std::error_code ignored;
  const bool adds_to_file = path != "-" && std::filesystem::is_regular_file(path, ignored) &&
                            !std::filesystem::is_empty(path, ignored);
  Tuning tuning = adds_to_file ? read_tuning(path) : Tuning();

  const Target target = open_target("cuda");
  invocation.terminal.note("Tuning on " + target.description);
  const TuneReport report =
      tune_program(arguments.text("MODEL"), options, target, invocation.options, invocation.log,
                   [&](int done, int total) {
                     invocation.terminal.show_progress("Timing candidates", done, total);
                   });
  report.record_in(tuning);
  write_file_atomically(path, to_json(tuning));
  invocation.print(invocation.wants_json() ? to_json(report)
                                           : to_text(report, invocation.terminal.style()));
  return report.has_fault() ? ExitCode::check_failed : ExitCode::success;
}

}  // namespace

Command tune_command() {
  const Flag output{
      .names = "-o,--output",
      .value = "FILE",
      .help = "The file for --tuning. Its choices for other kernels and cards are kept",
      .required = true};
  const Flag most{"--candidates", "N", "The most configs to time for each kernel. Default: 8"};
  const Flag fixed{"--static", "",
                   "Tune the kernels that `compile --shape` builds for just these sizes"};
  const Flag generated{"--no-library", "",
                       "Do not try cuBLAS and cuDNN, which the server would then need"};
  return {.name = "tune",
          .summary = "Time each kernel's configs on a GPU, and record the quickest",
          .examples = {"graphc tune samples/mlp --shape x=4096,32 -o tuning.json",
                       "graphc compile samples/mlp --tuning tuning.json"},
          .flags = Flags{model_flag(), output, json_flag(), most, fixed, generated, seed_flag()} +
                   build_flags(),
          .run = tune};
}

}  // namespace graphc::cli
