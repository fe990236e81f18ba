#include "commands.h"
#include "common_flags.h"
#include "driver/op_catalogue.h"

namespace graphc::cli {
namespace {

ExitCode ops(Invocation& call) {
  const auto format = call.wants_json()                  ? catalogue_json
                      : call.arguments.has("--markdown") ? catalogue_markdown
                                                         : catalogue_text;
  call.print(format(op_catalogue()));
  return ExitCode::success;
}

}  // namespace

Command ops_command() {
  return {"ops",
          "List the ops that graphc knows",
          {"graphc ops | grep norm"},
          {json_flag(), {"--markdown", "", "Print the manual's page"}},
          ops};
}

}  // namespace graphc::cli
