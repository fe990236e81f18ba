#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "support/file.h"
#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

ProcessOptions on_gpu() { return {{{"LD_LIBRARY_PATH", build_path("tests/device/fake_driver")}}}; }

struct Tuned {
  ScratchFolder scratch;
  std::string cache = "--cache-dir=" + scratch / "cache";
  std::string file = scratch / "tuning.json";

  /// relu(a[70, 72] b[72, 88]).
  std::string product(const std::string& dtype) const {
    PirWriter pir;
    pir.output(
        pir.op("relu",
               {pir.op("matmul", {pir.input("a", {70, 72}, dtype), pir.input("b", {72, 88}, dtype)},
                       {{"transpose_x", false}, {"transpose_y", false}}, {{70, 88}, dtype})}));
    return pir.save(scratch / "model.json");
  }

  void choose(std::string_view key, std::string_view arch, std::string_view config,
              bool library = false) const {
    write_file_atomically(
        file,
        fmt::format(
            R"({{"graphc_tuning": 1, "kernels": [{{"key": "{}", "arch": "{}", "config": "{}", "library": {}}}]}})",
            key, arch, config, library));
  }

  std::map<std::string, std::string> bundle(const std::string& model,
                                            const std::string& flag) const {
    graphc_output({"compile", model, cache, "-o", scratch / "bundle", flag});
    return files_below(scratch / "bundle");
  }
};

TEST_CASE_METHOD(Tuned, "tune records its quickest candidate, and each candidate is right") {
  const std::string model = product(GENERATE("float16", "float32"));
  choose("of another model", "sm_90", "block=128");
  const JsonDocument report(graphc_output(
      {"tune", model, cache, "-o", file, "--candidates=4", "--no-library", "--json"}, on_gpu()));
  const JsonValue kernel = report["kernels"].at(0);
  CHECK_THAT(read_file(file),
             contains("of another model") && contains(std::string(kernel["config"].text())));
  REQUIRE(length_of(kernel["candidates"]) == 4);

  const auto untuned = bundle(model, "--quiet");
  double chosen_seconds = 0;
  double least_seconds = 1e9;
  for (const JsonValue candidate : kernel["candidates"]) {
    CAPTURE(candidate["config"].text());
    least_seconds = std::min(least_seconds, candidate["seconds"].real());
    if (candidate["config"].text() == kernel["config"].text())
      chosen_seconds = candidate["seconds"].real();
    choose(kernel["key"].text(), "sm_90", candidate["config"].text());
    const bool is_default = candidate == kernel["candidates"].at(0);
    CHECK((bundle(model, "--tuning=" + file) == untuned) == is_default);
    CHECK(run_graphc({"verify", model, cache, "--tuning", file, "--device=emulator", "--strict"})
              .exit_code == 0);
  }
  CHECK(chosen_seconds <= 1.02 * least_seconds);
}

TEST_CASE_METHOD(Tuned, "tune tries the library where there is one, and records what it reports") {
  const bool has_library = GENERATE(false, true);
  ProcessOptions gpu = on_gpu();
  if (!has_library) gpu.environment["GRAPHC_CUBLAS"] = scratch / "missing.so";
  const JsonDocument report(graphc_output(
      {"tune", product("float32"), cache, "-o", file, "--candidates=1", "--json"}, gpu));
  const JsonValue kernel = report["kernels"].at(0);
  const bool is_chosen = kernel["library"].boolean();
  if (has_library) {
    CHECK(is_chosen ==
          (1.01 * kernel["library_call_seconds"].real() < kernel["call_seconds"].real()));
  } else {
    CHECK_FALSE(is_chosen);
    CHECK(kernel["library_refusal"].text() == "the step would run on the CPU");
  }
  CHECK(JsonDocument(read_file(file))["kernels"].at(0).find("library").has_value() == is_chosen);
}

TEST_CASE_METHOD(Tuned, "a tuning file leaves just the products that it names to the library") {
  const std::string model = source_path(GENERATE("samples/mlp", "samples/resnet", "samples/llama"));
  const JsonDocument untuned(graphc_output({"compile", model, cache, "--json"}));
  std::string key;
  for (const JsonValue kernel : untuned["kernels"]) {
    const std::string_view kind = kernel["kind"].text();
    if (kind == "convolution" || (kind == "matmul" && key.empty())) key = kernel["key"].text();
  }
  choose(key, "sm_90", "block=256", true);
  const auto library_ops = [&](const std::vector<std::string>& flags) {
    std::vector<std::string> words = {"compile", model, cache, "--json"};
    words.insert(words.end(), flags.begin(), flags.end());
    return JsonDocument(graphc_output(words))["ops"]["library"].integer();
  };
  CHECK(library_ops({"--tuning", file}) > 0);
  CHECK(library_ops({"--tuning", file}) < library_ops({"--products=library"}));
  CHECK(run_graphc({"compile", model, cache, "--tuning", file}).err.find("--tuning") ==
        std::string::npos);
}

TEST_CASE_METHOD(Tuned, "a library step needs the choice of every architecture") {
  const std::string model = product("float32");
  const JsonDocument untuned(graphc_output({"compile", model, cache, "--json"}));
  choose(untuned["kernels"].at(0)["key"].text(), "sm_90", "block=256", true);
  const ProcessResult result =
      run_graphc({"compile", model, cache, "--tuning", file, "--arch=sm_80,sm_90", "--json"});
  CHECK(JsonDocument(result.out)["ops"]["library"].integer() == 0);
  CHECK_THAT(result.err, contains("only sm_90 chose one"));
}

TEST_CASE_METHOD(Tuned, "a tuning file outlives the configs and the card that it names") {
  const std::string model = product("float32");
  const JsonDocument profile(graphc_output({"profile", model, cache, "--json"}));
  const std::string_view key = profile["kernels"].at(0)["key"].text();
  const auto untuned = bundle(model, "--quiet");

  choose(key, "sm_90", "warp drive");
  for (const char* build : {"cold", "warm"}) {
    CAPTURE(build);
    const ProcessResult result = run_graphc({"compile", model, cache, "--tuning", file});
    CHECK(result.exit_code == 0);
    CHECK_THAT(result.err, contains("does not know the config 'warp drive'"));
  }
  CHECK(bundle(model, "--tuning=" + file) == untuned);
  choose(key, "sm_75", "warp drive");
  CHECK_THAT(run_graphc({"compile", model, cache, "--tuning", file}).err, !contains("warp drive"));
}

TEST_CASE_METHOD(Tuned, "tune needs a GPU, and never replaces a file that is not its own") {
  const std::string model = product("float32");
  ProcessOptions no_gpu = on_gpu();
  no_gpu.environment["CUDA_VISIBLE_DEVICES"] = "";
  CHECK(run_graphc({"tune", model, "-o", file}, no_gpu).exit_code == 3);

  const std::string program = read_file(model);
  const ProcessResult result = run_graphc({"tune", model, "-o", model}, on_gpu());
  CHECK(result.exit_code == 2);
  CHECK_THAT(result.err, contains("is not a file that `graphc tune` wrote"));
  CHECK(read_file(model) == program);
  CHECK(run_graphc({"compile", model, "--tuning", model}).exit_code == 2);
}

}  // namespace
}  // namespace graphc::testing
