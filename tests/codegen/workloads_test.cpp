// The counts that the benchmark workloads must keep. Times are left to scripts/bench.

#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/locations.h"
#include "testing/process.h"

using namespace graphc;
using namespace graphc::testing;

namespace {

JsonDocument report(const char* command, const std::string& workload, const std::string& cache,
                    const std::vector<std::string>& shapes = {}) {
  std::vector<std::string> arguments = {command,
                                        source_path("scripts/benchmark/programs/" + workload),
                                        "--json", "--cache-dir", cache};
  for (const std::string& shape : shapes) arguments.insert(arguments.end(), {"--shape", shape});
  return JsonDocument(graphc_output(arguments));
}

int64_t bytes_of(JsonValue tensors) {
  int64_t total = 0;
  for (const JsonValue tensor : tensors) {
    int64_t bytes = tensor["dtype"].text() == "float32" ? 4 : 2;
    for (const JsonValue dim : tensor["shape"]) bytes *= dim.integer();
    total += bytes;
  }
  return total;
}

struct Expected {
  double least_sector_efficiency = 0.95;
  double least_wide_fraction = 0.9;
  double most_read_passes = 1.01;
};

/// Checks the launch that moves the most bytes, and returns its instructions per element.
double check_accesses(const JsonDocument& profile, const Expected& expected) {
  JsonValue launch = profile["kernels"].begin();
  for (const JsonValue other : profile["kernels"]) {
    if (other["bytes"].integer() > launch["bytes"].integer()) launch = other;
  }
  CHECK(launch["sector_efficiency"].real() >= expected.least_sector_efficiency);
  CHECK(launch["wide_fraction"].real() >= expected.least_wide_fraction);
  CHECK(launch["read_passes"].real() <= expected.most_read_passes);
  CHECK(launch["bank_conflict_factor"].real() <= 1.05);
  CHECK(launch["blocks"].integer() >= 132);
  CHECK(launch["integer_divisions_per_element"].real() == 0);
  return launch["instructions_per_element"].real();
}

void check_no_spills(const JsonDocument& compiled) {
  for (const JsonValue kernel : compiled["kernels"]) CHECK(kernel["spill_bytes"].integer() == 0);
}

}  // namespace

TEST_CASE("each single-kernel workload moves just its inputs and outputs, with full accesses") {
  const std::string workload = GENERATE(
      "softmax", "softmax_float16", "softmax_bfloat16", "layer_norm", "layer_norm_float16",
      "layer_norm_bfloat16", "bias_gelu", "bias_gelu_float16", "bias_gelu_bfloat16", "add_rms_norm",
      "bn_relu_add_56", "bn_relu_add_7", "transpose_add", "short_rows", "odd_rows", "long_rows");
  CAPTURE(workload);
  const ScratchFolder cache;
  const JsonDocument compiled = report("compile", workload, cache.path());
  CHECK(compiled["launches"].integer() == 1);
  check_no_spills(compiled);
  // The rest is the parameters: at most four vectors of 4,096 floats.
  const int64_t rest = compiled["bytes"]["fused"].integer() - bytes_of(compiled["inputs"]) -
                       bytes_of(compiled["outputs"]);
  CHECK((rest >= 0 && rest <= 65536));

  Expected expected;
  if (workload == "long_rows") expected.most_read_passes = 2;
  check_accesses(report("profile", workload, cache.path()), expected);
}

TEST_CASE("column and whole-tensor sums fill the GPU in two launches") {
  const std::string workload = GENERATE("column_sum", "total_sum");
  const ScratchFolder cache;
  const JsonDocument compiled = report("compile", workload, cache.path());
  CHECK(compiled["launches"].integer() == 2);
  check_no_spills(compiled);
  check_accesses(report("profile", workload, cache.path()), {});
}

TEST_CASE("a dynamic kernel costs little more than its static twin") {
  const std::string workload = GENERATE("softmax", "layer_norm", "bias_gelu");
  CAPTURE(workload);
  const ScratchFolder cache;
  std::vector<std::string> shapes;
  const JsonDocument twin = report("compile", workload, cache.path());
  for (const JsonValue input : twin["inputs"]) {
    shapes.push_back(std::string(input["name"].text()) + "=");
    for (const JsonValue dim : input["shape"]) shapes.back() += std::to_string(dim.integer()) + ",";
    shapes.back().pop_back();
  }
  const JsonDocument compiled = report("compile", workload + "_dynamic", cache.path());
  CHECK(compiled["launches"].integer() == 1);
  check_no_spills(compiled);
  CHECK(check_accesses(report("profile", workload + "_dynamic", cache.path(), shapes), {}) <=
        1.3 * check_accesses(report("profile", workload, cache.path()), {}));
}

TEST_CASE("a decoder layer takes eight launches with its products") {
  const ScratchFolder cache;
  const JsonDocument compiled = report("compile", "llama4", cache.path());
  CHECK(compiled["launches"].integer() == 4 * 8 + 1);
  // An eighth of what 32 layers may move.
  CHECK(compiled["bytes"]["fused"].integer() <= 2'150'000'000 / 8);
  check_no_spills(compiled);
}

TEST_CASE("between library products a decoder layer takes five launches, of six kernels in all") {
  const ScratchFolder cache;
  const JsonDocument compiled(
      graphc_output({"compile", source_path("scripts/benchmark/programs/llama4"), "--json",
                     "--products", "library", "--cache-dir", cache.path()}));
  CHECK(compiled["launches"].integer() == 4 * 5 + 1);
  CHECK(compiled["unique_groups"].integer() == 6);
  // An eighth of the 416 MB that XLA moves for 32 layers, which are eight times as many.
  CHECK(compiled["bytes"]["fused"].integer() <= 52'000'000);
  check_no_spills(compiled);
}
