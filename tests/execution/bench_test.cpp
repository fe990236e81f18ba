#include <string>
#include <vector>

#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

ProcessOptions on_gpu() { return {{{"LD_LIBRARY_PATH", build_path("tests/device/fake_driver")}}}; }

TEST_CASE("bench times whole runs on a GPU") {
  const std::string sample = GENERATE("mlp", "add_relu_train");
  std::vector<std::string> words = {"bench", source_path("samples/" + sample), "--runs=5",
                                    "--json"};
  if (sample == "mlp") words.emplace_back("--shape=x=8,32");
  const JsonDocument report(graphc_output(words, on_gpu()));
  CHECK(report["device"].text() == "cuda");
  CHECK(report["runs"].integer() == 5);
  CHECK(report["launches"].integer() > 0);
  CHECK(report["host_steps"].integer() == 0);
  CHECK(report["median_seconds"].real() > 0);
  CHECK(report["p99_seconds"].real() >= report["median_seconds"].real());
  CHECK(report["load_seconds"].real() > 0);
  CHECK(report["weight_bytes"].integer() > 0);
  CHECK(report["working_bytes"].integer() > 0);
  CHECK(!report.root().find("estimated_seconds"));
}

TEST_CASE("without a GPU, or for another card, bench gives profile's estimate and says so") {
  const ScratchFolder scratch;
  const auto run = [&](const char* command, const std::string& flag) {
    return graphc_output({command, source_path("samples/mlp"), "--gpu=t4", flag, "--json",
                          "--cache-dir", scratch / "cache"});
  };
  const JsonDocument bench(run("bench", "--shape=x=8,32"));
  const JsonDocument profile(run("profile", "--shape=x=8,32"));
  CHECK(bench["estimated_seconds"].real() == profile["estimated_seconds"].real());
  CHECK(!bench.root().find("median_seconds"));
  const JsonDocument from_file(
      run("bench", "--input=x=" + source_path("samples/mlp/inputs/x.npy")));
  CHECK(from_file["estimated_seconds"].real() > 0);
  CHECK_THAT(graphc_output({"bench", source_path("samples/add_relu"), "--gpu=l4"}, on_gpu()),
             contains("Estimate for the l4, not a measurement"));
}

}  // namespace
}  // namespace graphc::testing
