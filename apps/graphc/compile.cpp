#include "driver/compile.h"

#include "commands.h"
#include "common_flags.h"
#include "driver/reports/compile_report.h"
#include "plan/bundle.h"

namespace graphc::cli {
namespace {

ExitCode compile(Invocation& call) {
  const ModelFile file = open_model_argument(call);
  const bool writes_bundle = call.arguments.has("--output");
  const CompiledProgram program =
      compile_program(file, call.options, call.log, writes_bundle ? Wanted::plan : Wanted::summary);
  if (writes_bundle) {
    const PassTimer timer(call.log, "write the bundle");
    write_bundle(program.plan, call.arguments.text("--output"));
  }
  if (call.wants_json()) {
    call.print(compile_json(program, call.options));
  } else if (!call.terminal.quiet()) {
    call.print(compile_text(program, file.label(), call.options, call.terminal.style()));
  }
  return ExitCode::success;
}

}  // namespace

Command compile_command() {
  return {"compile",
          "Compile a program into the cache, and into a bundle with -o",
          {"graphc compile samples/llama",
           "graphc compile samples/llama --arch sm_80 --shape ids=1,128 -o llama.bundle"},
          Flags{model_flag(), {"-o,--output", "BUNDLE", "Also write this folder"}, json_flag()} +
              build_flags(),
          compile};
}

}  // namespace graphc::cli
