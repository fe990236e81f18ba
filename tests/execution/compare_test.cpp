#include <algorithm>
#include <cmath>

#include "frontend/npy.h"
#include "support/file.h"
#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

/// Four layers. Those in `amplified` get operands that float16 cannot hold, which only the data
/// shows.
void save_layers(const ScratchFolder& scratch, const std::vector<int>& amplified) {
  Tensor million = Tensor::zeros(DType::f32, {1});
  million.set_real(0, 1e6);
  write_file_atomically(scratch / "gain.npy", encode_npy(million));

  PirWriter pir;
  PirWriter::Value x = pir.input("x", {8, 32});
  const PirWriter::Value gain = pir.input("gain", {1});
  for (int layer = 0; layer < 4; ++layer) {
    const bool is_amplified = std::count(amplified.begin(), amplified.end(), layer) > 0;
    const std::string name = std::to_string(layer);
    if (is_amplified) x = pir.op("multiply", {x, gain});
    x = pir.op("matmul", {x, pir.input("w" + name, {32, 32})},
               {{"transpose_x", false},
                {"transpose_y", false},
                {"struct_name", "/Net/Linear_" + name + "/"}});
    if (is_amplified) x = pir.op("divide", {x, gain});
  }
  pir.output(x);
  pir.save(scratch / "model.json");
}

ProcessResult compare(const ScratchFolder& scratch, const std::vector<std::string>& more) {
  std::vector<std::string> words = {
      "run",       scratch / "model.json", "-o",          scratch / "out",
      "--compare", "--random-inputs",      "--cache-dir", scratch / "cache"};
  words.insert(words.end(), {"--input", "gain=" + scratch / "gain.npy"});
  words.insert(words.end(), more.begin(), more.end());
  return run_graphc(words);
}

}  // namespace

TEST_CASE("run --compare names the layer that overflows, and keeping it in float32 cures it") {
  const ScratchFolder scratch;
  save_layers(scratch, {2});
  const ProcessResult caught = compare(scratch, {"--precision", "float16"});
  CHECK(caught.exit_code == 1);
  CHECK_THAT(caught.out, contains("first layer that overflows is /Net/Linear_2/ (matmul") &&
                             contains("--keep-float32 '/Net/Linear_2/'") &&
                             contains("every output agrees"));
  CHECK_FALSE(std::isfinite(read_npy(scratch / "out/output_0.npy").real_at(0)));

  const ProcessResult cured =
      compare(scratch, {"--precision", "float16", "--keep-float32", "/Net/Linear_2/", "--json"});
  CHECK(cured.exit_code == 0);
  const JsonDocument report(cured.out);
  CHECK(report["comparison"]["passed"].boolean());
  const double error = report["comparison"]["outputs"].at(0)["error"].real();
  CHECK((error > 1e-5 && error < 5e-3));

  CHECK(compare(scratch, {"--precision", "bfloat16"}).exit_code == 0);
  CHECK(compare(scratch, {}).exit_code == 0);
}

TEST_CASE("run --compare goes on to later layers that overflow") {
  const ScratchFolder scratch;
  save_layers(scratch, {0, 3});
  const JsonDocument report(compare(scratch, {"--precision", "float16", "--json"}).out);
  const JsonValue layers = report["comparison"]["layers"];
  REQUIRE(length_of(layers) == 2);
  CHECK(layers.at(0)["layer"].text() == "/Net/Linear_0/");
  CHECK(layers.at(1)["layer"].text() == "/Net/Linear_3/");
  CHECK(report["comparison"]["cured"].boolean());
}

TEST_CASE("run --compare needs kernels and a program") {
  const ScratchFolder scratch;
  CHECK(compare(scratch, {"--device", "reference"}).exit_code == 2);
  const ProcessResult result = run_graphc({"run", source_path("tests/cli/version_1/bundle"), "-o",
                                           scratch / "out", "--random-inputs", "--compare"});
  CHECK(result.exit_code == 2);
  CHECK_THAT(result.err, contains("not a bundle"));
}

}  // namespace graphc::testing
