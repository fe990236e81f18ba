#include <algorithm>
#include <cmath>

#include "frontend/npy.h"
#include "frontend/weights.h"
#include "runtime.h"
#include "support/file.h"
#include "testing/catch.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

using Values = std::map<std::string, Tensor>;

/// Elements of `actual` that differ from those of `expected` that start at `first`.
int64_t count_wrong(const Tensor& actual, const Tensor& expected, int64_t first = 0) {
  REQUIRE(first + actual.element_count() <= expected.element_count());
  int64_t wrong = 0;
  for (int64_t i = 0; i < actual.element_count(); ++i) {
    const double wanted = expected.real_at(first + i);
    wrong += std::fabs(actual.real_at(i) - wanted) <= 2e-4 * (1 + std::fabs(wanted)) ? 0 : 1;
  }
  return wrong;
}

Tensor waves(std::vector<int64_t> dims, double frequency) {
  Tensor tensor = Tensor::zeros(DType::f32, std::move(dims));
  for (int64_t i = 0; i < tensor.element_count(); ++i) {
    tensor.set_real(i, std::sin(frequency * static_cast<double>(i)) / 16);
  }
  return tensor;
}

}  // namespace

TEST_CASE("a runtime written for the first release gives Paddle's results from a new bundle") {
  const std::string sample = GENERATE("resnet", "cnn_train", "llama_train");
  CAPTURE(sample);
  const std::string home = source_path("samples/" + sample);
  const ScratchFolder scratch;
  const std::string bundle = scratch / "bundle";
  graphc_output({"compile", home, "-o", bundle});
  released::strip_newer_fields(bundle);

  Values values;
  for (const auto& [file, bytes] : files_below(home + "/inputs")) {
    values[file.substr(0, file.rfind('.'))] = parse_npy(bytes);
  }
  std::vector<WeightSpec> specs;
  for (const auto& [name, dtype, dims] : released::parameters_of(bundle)) {
    specs.push_back({name, dtype, dims});
  }
  const std::vector<Tensor> weights = read_weights(home + "/model.pdiparams", specs);
  for (size_t i = 0; i < specs.size(); ++i) values[specs[i].name] = weights[i];

  // A training sample's recording has one loss for each step.
  const Tensor expected = read_npy(home + "/expected/output_0.npy");
  for (int64_t step = 0; step < (sample.ends_with("_train") ? 3 : 1); ++step) {
    const Tensor output = released::run_bundle(bundle, values).at(0);
    if (!sample.ends_with("_train")) CHECK(output.dims == expected.dims);
    CHECK(count_wrong(output, expected, step * output.element_count()) == 0);
  }
}

TEST_CASE("that runtime, and graphc's, run a stripped bundle's long product") {
  const ScratchFolder scratch;
  const auto [declared_rows, declared_depth] =
      GENERATE(table<int64_t, int64_t>({{20, 16400}, {-1, 16400}, {20, -1}}));
  PirWriter pir;
  pir.output(pir.op(
      "matmul",
      {pir.input("x", {declared_rows, declared_depth}), pir.input("w", {declared_depth, 24})},
      {{"transpose_x", false}, {"transpose_y", false}}, {{declared_rows, 24}}));
  const std::string bundle = scratch / "bundle";
  graphc_output({"compile", pir.save(scratch / "model.json"), "-o", bundle});
  // A newer field marks the launch that the split adds. For a short sum, it has no blocks.
  CHECK(released::strip_newer_fields(bundle) > 0);

  for (const bool is_small : {true, false}) {
    const int64_t rows = is_small && declared_rows < 0 ? 1 : 20;
    const int64_t depth = is_small && declared_depth < 0 ? 50 : 16400;
    CAPTURE(rows, depth);
    Values values = {{"x", waves({rows, depth}, 0.7)}, {"w", waves({depth, 24}, 0.029)}};
    Tensor expected = Tensor::zeros(DType::f64, {rows, 24});
    for (int64_t i = 0; i < rows * 24; ++i) {
      for (int64_t k = 0; k < depth; ++k) {
        expected.data<double>()[i] +=
            values["x"].real_at(i / 24 * depth + k) * values["w"].real_at(k * 24 + i % 24);
      }
    }
    const Tensor output = released::run_bundle(bundle, values).at(0);
    CHECK(output.dims == expected.dims);
    CHECK(count_wrong(output, expected) == 0);

    for (const auto& [name, tensor] : values) {
      write_file_atomically(scratch / (name + ".npy"), encode_npy(tensor));
    }
    graphc_output({"run", bundle, "-o", scratch / "out", "--input", "x=" + scratch / "x.npy",
                   "--input", "w=" + scratch / "w.npy"});
    CHECK(read_npy(scratch / "out/output_0.npy") == output);
  }
}

}  // namespace graphc::testing
