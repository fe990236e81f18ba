#include <cmath>

#include "frontend/npy.h"
#include "support/file.h"
#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// `run` on a sample, with its recorded inputs.
Words run_sample(const std::string& sample, const std::string& folder,
                 const std::string& model = "") {
  const std::string home = source_path("samples/" + sample);
  Words words = {"run", model.empty() ? home : model, "-o", folder};
  for (const auto& [file, bytes] : files_below(home + "/inputs")) {
    words.push_back("--input");
    words.push_back(file.substr(0, file.find('.')) + "=" + home + "/inputs/" + file);
  }
  return words;
}

void check_close(const Tensor& actual, const Tensor& expected, double tolerance) {
  REQUIRE(actual.dims == expected.dims);
  int64_t wrong = 0;
  for (int64_t i = 0; i < expected.element_count(); ++i) {
    const double allowed = tolerance * (1 + std::fabs(expected.real_at(i)));
    wrong += std::fabs(actual.real_at(i) - expected.real_at(i)) <= allowed ? 0 : 1;
  }
  CHECK(wrong == 0);
}

void check_against_paddle(const std::string& sample, const std::string& folder, double tolerance) {
  for (const auto& [file, bytes] : files_below(source_path("samples/" + sample + "/expected"))) {
    check_close(read_npy(folder + "/" + file), parse_npy(bytes), tolerance);
  }
}

/// x[-1, 4] + y[-1, 4].
std::string dynamic_sum(const ScratchFolder& scratch) {
  PirWriter pir;
  pir.output(pir.op("add", {pir.input("x", {-1, 4}), pir.input("y", {-1, 4})}));
  return pir.save(scratch / "model.json");
}

std::string saved_zeros(const std::string& path, std::vector<int64_t> dims) {
  write_file_atomically(path, encode_npy(Tensor::zeros(DType::f32, std::move(dims))));
  return path;
}

std::string error_of(const Words& words, int exit_code) {
  const ProcessResult result = run_graphc(words);
  CHECK(result.exit_code == exit_code);
  return result.err;
}

}  // namespace

TEST_CASE("the samples give Paddle's recorded outputs") {
  const std::string sample = GENERATE("add_relu", "mlp", "resnet", "llama");
  const std::string device = GENERATE("emulator", "reference");
  CAPTURE(sample, device);
  const ScratchFolder out;
  graphc_output(run_sample(sample, out.path()) + Words{"--device", device});
  check_against_paddle(sample, out.path(), 1e-4);
}

TEST_CASE("twenty training steps give Paddle's losses with one executor") {
  const std::string sample = GENERATE("add_relu_train", "cnn_train", "llama_train");
  const std::string device = GENERATE("emulator", "reference");
  CAPTURE(sample, device);
  const ScratchFolder out;
  const JsonDocument report(graphc_output(run_sample(sample, out.path()) +
                                          Words{"--device", device, "--steps", "20", "--json"}));
  check_against_paddle(sample, out.path(), sample == "add_relu_train" ? 5e-6 : 1e-4);
  CHECK(report["steps"].integer() == 20);
  CHECK(report["executors_prepared"].integer() == 1);
}

TEST_CASE("training resumes from saved parameters") {
  const ScratchFolder out;
  const Words train = run_sample("add_relu_train", out.path()) + Words{"--device", "reference"};
  graphc_output(train + Words{"--steps", "19", "--save-params", out / "saved.pdiparams"});
  graphc_output(train + Words{"--params", out / "saved.pdiparams"});
  const Tensor losses = read_npy(source_path("samples/add_relu_train/expected/output_0.npy"));
  CHECK(std::fabs(read_npy(out / "output_0.npy").real_at(0) - losses.real_at(19)) < 1e-5);
}

TEST_CASE("a bundle runs on each device, given its weights") {
  const ScratchFolder scratch;
  graphc_output({"compile", source_path("samples/mlp"), "-o", scratch / "bundle"});
  const Words run = run_sample("mlp", scratch / "out", scratch / "bundle");
  CHECK_THAT(error_of(run, 2), contains("a bundle holds no weights") && contains("--params"));
  for (const char* device : {"emulator", "reference"}) {
    graphc_output(run + Words{"--device", device, "--params", source_path("samples/mlp")});
    check_against_paddle("mlp", scratch / "out", 1e-4);
  }
}

TEST_CASE("a GPU is chosen where one answers, and gets kernels for its own architecture") {
  const ScratchFolder scratch;
  const ProcessOptions gpu = {{{"LD_LIBRARY_PATH", build_path("tests/device/fake_driver")},
                               {"FAKE_CUDA_CAPABILITY", "86"}}};
  const ProcessResult result = run_graphc(run_sample("mlp", scratch / "out"), gpu);
  CHECK_THAT(result.err, contains("cuda") && contains("sm_86"));
  check_against_paddle("mlp", scratch / "out", 1e-4);

  const ProcessResult too_new =
      run_graphc(run_sample("mlp", scratch / "out") + Words{"--arch", "sm_90"}, gpu);
  CHECK(too_new.exit_code == 2);
  CHECK_THAT(too_new.err, contains("--arch sm_86"));
}

TEST_CASE("a card that NVRTC does not know gets an older target, or is offered the emulator") {
  const ScratchFolder scratch;
  const auto run_on = [&](const char* capability) {
    return run_graphc(run_sample("add_relu", scratch / "out"),
                      {{{"LD_LIBRARY_PATH", build_path("tests/device/fake_driver")},
                        {"FAKE_CUDA_CAPABILITY", capability}}});
  };
  CHECK(run_on("990").exit_code == 0);
  check_against_paddle("add_relu", scratch / "out", 1e-6);
  const ProcessResult ancient = run_on("35");
  CHECK(ancient.exit_code == 3);
  CHECK_THAT(ancient.err, contains("sm_35") && contains("--device emulator"));
}

TEST_CASE("a bundle with its weights runs alone, and --params takes their place") {
  const ScratchFolder scratch;
  const Words compile = {"compile", source_path("samples/mlp"), "--with-weights"};
  CHECK_THAT(error_of(compile, 2), contains("needs -o"));
  graphc_output(compile + Words{"-o", scratch / "bundle"});
  const Words run = run_sample("mlp", scratch / "out", scratch / "bundle");
  graphc_output(run);
  check_against_paddle("mlp", scratch / "out", 1e-4);
  CHECK_THAT(error_of(run + Words{"--params", source_path("samples/resnet")}, 2),
             contains("another model"));
}

TEST_CASE("random inputs follow the seed and take their sizes from --shape") {
  const ScratchFolder scratch;
  const Words run = {"run", dynamic_sum(scratch), "-o", scratch / "out", "--random-inputs"};
  const auto output_with = [&](const Words& flags) {
    graphc_output(run + Words{"--shape", "x=N,4", "--shape", "y=N,4"} + flags);
    return read_npy(scratch / "out/output_0.npy");
  };
  const Words given = {"--input", "y=" + saved_zeros(scratch / "y.npy", {3, 4})};
  const Tensor first = output_with(given + Words{"--device", "reference"});
  CHECK(first.dims == std::vector<int64_t>{3, 4});
  CHECK(output_with(given + Words{"--device", "emulator"}) == first);
  CHECK(output_with(given + Words{"--device", "reference", "--seed", "1"}) != first);
  CHECK_THAT(error_of(run + Words{"--shape", "x=3,4"}, 2), contains("--shape y=<size>,4"));
}

TEST_CASE("bad inputs are named, and leave earlier outputs alone") {
  const ScratchFolder scratch;
  const Words run = {"run", dynamic_sum(scratch), "-o", scratch / "out", "--device", "reference"};
  const Words x = {"--input", "x=" + saved_zeros(scratch / "x.npy", {3, 4})};
  const auto y = [&](std::vector<int64_t> dims) {
    return Words{"--input", "y=" + saved_zeros(scratch / "y.npy", std::move(dims))};
  };
  graphc_output(run + x + y({1, 4}));
  const auto before = files_below(scratch / "out");

  CHECK_THAT(error_of(run + x, 2), contains("input 'y', float32[S1, 4], is missing"));
  CHECK_THAT(error_of(run + x + y({3, 5}), 2),
             contains("'y' is float32[3, 5]") && contains("float32[S1, 4]"));
  CHECK_THAT(error_of(run + x + y({2, 4}), 2), contains("3 and 2 do not broadcast"));
  CHECK_THAT(error_of(run + x + y({3, 4}) + Words{"--shape", "y=7,4"}, 2), contains("3, not 7"));
  CHECK_THAT(error_of(run + Words{"--input", "z=" + scratch / "x.npy"}, 2),
             contains("no input 'z'; its inputs are x, y"));
  CHECK(files_below(scratch / "out") == before);
}

TEST_CASE("a folder that is used again loses only graphc's old outputs") {
  const ScratchFolder out;
  for (const char* name : {"output_0.npy", "output_7.npy", "output_7.npy.bak", "output_best.npy"}) {
    write_file_atomically(out / name, "old");
  }
  graphc_output(run_sample("add_relu", out.path()) + Words{"--device", "reference"});
  Words names;
  for (const auto& [name, bytes] : files_below(out.path())) names.push_back(name);
  CHECK(names == Words{"output_0.npy", "output_7.npy.bak", "output_best.npy"});
  CHECK_THAT(error_of(run_sample("add_relu", out / "output_0.npy/inside"), 3),
             contains("cannot create the folder"));
}

TEST_CASE("run names an op that it cannot execute") {
  const ScratchFolder scratch;
  PirWriter pir;
  pir.output(pir.op("relu", {pir.op("mystery", {pir.input("x", {4})})}));
  const Words run = {"run", pir.save(scratch / "model.json"), "-o", scratch / "out",
                     "--random-inputs"};
  CHECK_THAT(error_of(run, 2), contains("cannot execute mystery"));
}

}  // namespace graphc::testing
