#include "testing/catch.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

/// The message of a command that must end as bad input.
std::string refusal(const std::vector<std::string>& arguments, const std::string& input = "") {
  const ProcessResult result = run_graphc(arguments, {.input = input});
  CHECK(result.exit_code == 2);
  CHECK(result.out.empty());
  return result.err;
}

TEST_CASE("a file that is not a program is named with the cause") {
  const std::string weights = source_path("samples/mlp/model.pdiparams");
  CHECK_THAT(refusal({"compile", weights}), contains(weights + ": it is a weights file"));
  CHECK_THAT(refusal({"compile", "-"}, R"({"base_code":)"),
             contains("standard input: it is cut off") && contains("offset 13"));
}

TEST_CASE("shapes that disagree are named with the file and the op") {
  const ScratchFolder folder;
  PirWriter operands;
  operands.output(operands.op("add", {operands.input("x", {2, 3}), operands.input("y", {2, 4})}));
  CHECK_THAT(refusal({"compile", operands.save(folder / "operands.json")}),
             contains("operands.json") && contains("add"));

  PirWriter result;
  result.output(result.op("relu", {result.input("x", {2, 3})}, {}, {{2, 4}}));
  CHECK_THAT(refusal({"compile", result.save(folder / "result.json")}),
             contains("result.json") && contains("relu") && contains("[2, 4]"));
}

TEST_CASE("run refuses another model's weights, and writes nothing") {
  const ScratchFolder folder;
  const std::string other = source_path("samples/resnet/model.pdiparams");
  CHECK_THAT(refusal({"run", source_path("samples/mlp"), "--params", other, "--random-inputs",
                      "--shape", "x=2,32", "--device", "reference", "-o", folder / "out"}),
             contains(other) && contains("another model"));
  CHECK(files_below(folder.path()).empty());
}

}  // namespace
}  // namespace graphc::testing
