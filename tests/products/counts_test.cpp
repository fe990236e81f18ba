// The counts that half-precision products must keep. Times are left to scripts/bench.

#include <array>

#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/locations.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

using Ints = std::vector<int64_t>;

void check_counts(const PirWriter& pir, const std::string& arch, size_t products,
                  size_t streamed = 0) {
  const ScratchFolder folder;
  const JsonDocument profile(
      graphc_output({"profile", pir.save(folder.path() + "/model.json"), "--json", "--device",
                     "emulator", "--arch", arch, "--cache-dir", folder.path() + "/cache"}));
  size_t checked = 0;
  size_t on_tensor_cores = 0;
  for (const JsonValue launch : profile["kernels"]) {
    if (launch["kind"].text() != "matmul" && launch["kind"].text() != "convolution") continue;
    CAPTURE(arch, checked);
    ++checked;
    CHECK(launch["spill_bytes"].integer() == 0);
    CHECK(launch["bank_conflict_factor"].real() <= 1.05);
    CHECK(launch["sector_efficiency"].real() >= 0.9);
    CHECK(launch["blocks"].integer() >= 120);
    if (launch["mma_instructions"].integer() > 0) ++on_tensor_cores;
  }
  CHECK(on_tensor_cores == products - streamed);
  CHECK(checked == products);
}

TEST_CASE("float16 products fill the card with whole accesses and no conflicts") {
  PirWriter pir;
  const std::vector<std::array<int64_t, 3>> sizes = {
      {4096, 4096, 4096}, {128, 1024, 2816}, {1, 4096, 11008}, {64, 16384, 512}, {50176, 64, 64}};
  for (const auto& [rows, depth, columns] : sizes) {
    const PirWriter::Value a = pir.input("a" + std::to_string(rows), {rows, depth}, "float16");
    const PirWriter::Value b = pir.input("b" + std::to_string(rows), {depth, columns}, "float16");
    pir.output(pir.op("matmul", {a, b}, {}, {{rows, columns}, "float16"}));
  }
  const std::string arch = GENERATE("sm_75", "sm_80", "sm_90");
  // Without asynchronous copies, one row is better streamed into registers.
  check_counts(pir, arch, sizes.size(), arch == "sm_75" ? 1 : 0);
}

TEST_CASE("ResNet-50's float16 convolutions fill the card with whole accesses and no conflicts") {
  struct Layer {
    int64_t extent, channels, features, size, stride;
  };
  std::vector<Layer> layers = {{56, 64, 64, 1, 1}};
  for (int64_t width = 64, extent = 56; width <= 512; width *= 2, extent /= 2) {
    layers.insert(layers.end(), {{extent, width, width, 3, 1},
                                 {extent, width, 4 * width, 1, 1},
                                 {extent, 4 * width, width, 1, 1}});
    if (width == 64) continue;
    layers.insert(layers.end(), {{2 * extent, 2 * width, width, 1, 1},
                                 {2 * extent, width, width, 3, 2},
                                 {2 * extent, 2 * width, 4 * width, 1, 2}});
  }
  PirWriter pir;
  for (size_t i = 0; i < layers.size(); ++i) {
    const auto& [extent, channels, features, size, stride] = layers[i];
    const PirWriter::Value image =
        pir.input("x" + std::to_string(i), {32, extent, extent, channels}, "float16");
    const PirWriter::Value filter =
        pir.input("w" + std::to_string(i), {features, channels, size, size}, "float16");
    pir.output(pir.op("conv2d", {image, filter},
                      {{"strides", Ints{stride, stride}},
                       {"paddings", Ints{size / 2, size / 2}},
                       {"data_format", std::string("NHWC")}},
                      {{32, extent / stride, extent / stride, features}, "float16"}));
  }
  check_counts(pir, GENERATE("sm_75", "sm_80", "sm_90"), layers.size());
}

}  // namespace
}  // namespace graphc::testing
