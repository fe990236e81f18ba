#include <cmath>

#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

/// relu(x[-1, 1024] + bias[1024]).
std::string bias_relu(const ScratchFolder& scratch) {
  PirWriter pir;
  pir.output(
      pir.op("relu", {pir.op("add", {pir.input("x", {-1, 1024}), pir.input("bias", {1024})})}));
  return pir.save(scratch / "model.json");
}

}  // namespace

TEST_CASE("profile counts a streaming kernel's accesses, leaving out its small operand") {
  const ScratchFolder scratch;
  const JsonDocument report(
      graphc_output({"profile", bias_relu(scratch), "--shape", "x=512,1024", "--json"}));
  REQUIRE(length_of(report["kernels"]) == 1);
  const JsonValue kernel = report["kernels"].at(0);
  CHECK(kernel["bytes"].integer() == (2 * 512 + 1) * 1024 * 4);
  for (const char* ratio :
       {"sector_efficiency", "wide_fraction", "read_passes", "bank_conflict_factor"}) {
    CAPTURE(ratio);
    CHECK(kernel[ratio].real() == 1);
  }
  CHECK(kernel["instructions_per_element"].real() > 1);
  CHECK(kernel["occupancy"].real() > 0);
}

TEST_CASE("profile estimates a stream from the card's bandwidth, and a tiny launch from its cost") {
  const ScratchFolder scratch;
  const auto profile = [&](const char* shape, const char* gpu) {
    return graphc_output({"profile", bias_relu(scratch), "--shape", shape, "--gpu", gpu, "--json"});
  };
  const JsonDocument large(profile("x=16384,1024", "t4"));
  CHECK(large["arch"].text() == "sm_75");
  CHECK(large["kernels"].at(0)["limit"].text() == "memory");
  const double at_peak = 2 * 16384 * 1024 * 4 / 320e9;
  CHECK(std::fabs(large["roofline_seconds"].real() / at_peak - 1) < 0.01);
  CHECK(large["estimated_seconds"].real() > 1.1 * at_peak);
  CHECK(large["estimated_seconds"].real() < 1.3 * at_peak);

  const JsonDocument tiny(profile("x=1,1024", "h100"));
  CHECK(tiny["kernels"].at(0)["limit"].text() == "launch");
  CHECK(tiny["estimated_seconds"].real() < 2e-6);
  CHECK_THAT(graphc_output({"profile", bias_relu(scratch), "--shape", "x=1,1024"}),
             contains("Estimate for the h100"));
}

TEST_CASE("profile shows the waste of a strided read") {
  const ScratchFolder scratch;
  PirWriter pir;
  pir.output(pir.op(
      "strided_slice",
      {pir.input("x", {1 << 16}), pir.integers({0}), pir.integers({1 << 16}), pir.integers({8})},
      {{"axes", std::vector<int64_t>{0}}}, {{1 << 13}}));
  const JsonDocument report(graphc_output({"profile", pir.save(scratch / "model.json"), "--json"}));
  const JsonValue kernel = report["kernels"].at(0);
  CHECK(kernel["read_passes"].real() == 0.125);
  // Of each element's 8 bytes, the read takes a sector of its own.
  CHECK(std::fabs(kernel["sector_efficiency"].real() - 8.0 / 36) < 1e-6);
}

TEST_CASE("a sample of a long launch gives the counts of the whole") {
  const ScratchFolder scratch;
  std::vector<std::string> words = {"profile", bias_relu(scratch), "--shape", "x=16384,1024",
                                    "--json"};
  const JsonDocument sampled(graphc_output(words));
  words.push_back("--every-block");
  const JsonDocument whole(graphc_output(words));
  const JsonValue part = sampled["kernels"].at(0);
  const JsonValue all = whole["kernels"].at(0);
  CHECK(part["blocks_run"].integer() < part["blocks"].integer());
  CHECK(all["blocks_run"].integer() == all["blocks"].integer());
  for (const char* ratio : {"read_passes", "instructions_per_element"}) {
    CHECK(std::fabs(part[ratio].real() / all[ratio].real() - 1) < 0.005);
  }
}

TEST_CASE("profile needs every dim") {
  const ScratchFolder scratch;
  const ProcessResult result = run_graphc({"profile", bias_relu(scratch)});
  CHECK(result.exit_code == 2);
  CHECK_THAT(result.err, contains("--shape x=<size>,1024"));
}

TEST_CASE("on a GPU, profile also times each kernel against a copy") {
  const ScratchFolder scratch;
  const JsonDocument report(graphc_output(
      {"profile", bias_relu(scratch), "--shape", "x=32,1024", "--device", "cuda", "--json"},
      {{{"LD_LIBRARY_PATH", build_path("tests/device/fake_driver")}}}));
  const JsonValue kernel = report["kernels"].at(0);
  CHECK(kernel["seconds"].real() > 0);
  CHECK(kernel["copy_seconds"].real() > 0);
  CHECK(kernel["read_passes"].real() == 1);
}

}  // namespace graphc::testing
