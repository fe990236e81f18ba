#include "driver/compile.h"

#include <optional>
#include <string>

#include "commands.h"
#include "common_flags.h"
#include "driver/execution/parameters.h"
#include "driver/reports/compile_report.h"
#include "plan/bundle.h"

namespace graphc::cli {
namespace {

ExitCode compile(Invocation& call) {
  const ModelFile file = open_model_argument(call);
  const bool writes_bundle = call.arguments.has("--output");
  const bool with_weights = call.arguments.has("--with-weights");
  if (with_weights && !writes_bundle) throw InputError("--with-weights needs -o BUNDLE");
  if (call.arguments.has("--params") && !with_weights) {
    throw InputError("--params needs --with-weights");
  }
  const CompiledProgram program =
      compile_program(file, call.options, call.log, writes_bundle ? Wanted::plan : Wanted::summary);
  const std::string obstacle = why_not_runnable(program.summary);
  const bool fails = !obstacle.empty() && call.arguments.has("--require-runnable");
  if (!obstacle.empty() && !fails) call.log.warn(obstacle);
  if (writes_bundle && !fails) {
    const PassTimer timer(call.log, "write the bundle");
    std::optional<std::string> weights;
    if (with_weights)
      weights = weights_for_bundle(program.plan, file.path, call.options.run.params);
    write_bundle(program.plan, call.arguments.text("--output"), weights);
  }
  if (call.wants_json()) {
    call.print(compile_json(program, call.options));
  } else if (!call.terminal.quiet()) {
    call.print(compile_text(program, file.label(), call.options, call.terminal.style()));
  }
  if (fails) throw CheckFailure("{}", obstacle);
  return ExitCode::success;
}

}  // namespace

Command compile_command() {
  return {
      "compile",
      "Compile a program into the cache, and into a bundle with -o",
      {"graphc compile samples/llama",
       "graphc compile samples/llama --arch sm_80 --shape ids=1,128 -o llama.bundle"},
      Flags{model_flag(),
            {"-o,--output", "BUNDLE", "Also write this folder"},
            {"--with-weights", "", "Put the weights into the bundle too"},
            {"--params", "PATH", "Their .pdiparams file or folder. Default: found beside MODEL"},
            {"--require-runnable", "", "Exit 1, and write no bundle, if some op could not be run"},
            json_flag()} +
          build_flags(),
      compile};
}

}  // namespace graphc::cli
