#include "commands.h"
#include "common_flags.h"
#include "driver/compile.h"
#include "driver/picture.h"
#include "plan/bundle.h"
#include "planner/plan_functions.h"
#include "viz/draw_group.h"
#include "viz/draw_plan.h"
#include "viz/graphviz.h"

namespace graphc::cli {
namespace {

Plan plan_to_draw(Invocation& call) {
  const std::string model = call.arguments.text("MODEL");
  if (call.arguments.has("MODEL") && !is_bundle(model)) {
    return plan_program(open_model_argument(call), call.options, call.log).built.plan;
  }
  warn_of_late_flags(call, {"--shape", "--strategy"});
  return call.arguments.has("MODEL") ? read_bundle(model, Checksums::verify, check_plan_functions)
                                     : last_compiled_plan(call.options, call.log);
}

ExitCode viz(Invocation& call) {
  const Arguments& arguments = call.arguments;
  const Plan plan = plan_to_draw(call);
  const Drawing drawing =
      arguments.has("--key")
          ? draw_key(plan, arguments.text("--key"))
          : draw_plan(plan, {arguments.has("--detail"), arguments.has("--fold")});
  if (const std::string path = arguments.text("--output", "-"); path != "-") {
    save_picture(drawing, path);
  } else {
    call.print(to_dot(drawing));
  }
  return ExitCode::success;
}

}  // namespace

Command viz_command() {
  const Flags own = {
      {"MODEL", "", "A program or a bundle. Default: the program last compiled with this cache"},
      {"--dot", "", "Print Graphviz dot, which is the default"},
      {"-o,--output", "FILE", "Write here; a .svg, .png or .pdf file is rendered"},
      {"--detail", "", "Open the groups, and show parameters and constants"},
      {"--fold", "", "Draw repeated layers once"},
      {"--key", "DIGEST", "Draw only this group; the first digits are enough"}};
  return {"viz",
          "Draw a program's groups and library steps",
          {"graphc viz samples/llama --fold -o llama.svg", "graphc viz samples/mlp --detail --dot"},
          own + build_flags(),
          viz};
}

}  // namespace graphc::cli
