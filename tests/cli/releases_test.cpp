// Programs that older releases of Paddle saved, with the results that those releases gave.

#include <cmath>
#include <filesystem>
#include <string>

#include "frontend/npy.h"
#include "testing/catch.h"
#include "workspace.h"

namespace graphc::testing {
namespace {

bool agree(const Tensor& actual, const Tensor& expected) {
  if (actual.dtype != expected.dtype || actual.dims != expected.dims) return false;
  for (int64_t i = 0; i < expected.element_count(); ++i) {
    const double ours = actual.real_at(i);
    const double theirs = expected.real_at(i);
    const bool is_close =
        ours == theirs || std::fabs(ours - theirs) <= 2e-5 * (1 + std::fabs(theirs));
    if (!is_close && !(std::isnan(ours) && std::isnan(theirs))) return false;
  }
  return true;
}

}  // namespace

TEST_CASE("an op means what it meant in the release that saved it") {
  int outputs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/releases"))) {
    const std::string folder = entry.path().string();
    CAPTURE(folder);
    const Workspace workspace;
    Words words = {"run", folder, "--device", "reference", "-o", "out"};
    for (const auto& input : std::filesystem::directory_iterator(folder + "/inputs")) {
      words = words + Words{"--input", input.path().stem().string() + "=" + input.path().string()};
    }
    workspace.output(words);
    for (int i = 0; std::filesystem::exists(folder + "/expected_" + std::to_string(i) + ".npy");
         ++i) {
      const std::string ending = "_" + std::to_string(i) + ".npy";
      CAPTURE(i);
      CHECK(agree(read_npy(workspace.path("out/output" + ending)),
                  read_npy(folder + "/expected" + ending)));
      ++outputs;
    }
  }
  CHECK(outputs > 20);
}

TEST_CASE("an operand list that no release has is refused") {
  const Workspace workspace;
  PirWriter pir;
  const PirWriter::Value x = pir.input("x", {2, 4});
  pir.output(pir.op("rms_norm", {x, x, x}));
  const ProcessResult result =
      workspace.run({"run", workspace.save(pir), "--random-inputs", "-o", "out"});
  CHECK(result.exit_code == 2);
  CHECK_THAT(result.err, contains("rms_norm (it has 3 operands, and graphc knows it only with 2)"));
}

}  // namespace graphc::testing
