#include <filesystem>

#include "cli/workspace.h"
#include "support/file.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

TEST_CASE("the compile report counts ops, launches and bytes") {
  const Workspace space;
  const JsonDocument report = space.report({"compile", sample("add_relu")});
  constexpr int64_t tensor_bytes = 16 * 64 * 4;
  CHECK(report["schema"].integer() == 1);
  CHECK(report["format"].text() == "pir");
  CHECK(report["arch"].at(0).text() == "sm_90");
  CHECK(report["inputs"].at(1)["name"].text() == "y");
  CHECK(report["outputs"].at(0)["dtype"].text() == "float32");
  CHECK(report["outputs"].at(0)["shape"].at(1).integer() == 64);
  CHECK(report["ops"]["total"].integer() == 2);
  CHECK(report["ops"]["fused"].integer() == 2);
  for (const char* count : {"subgraphs", "groups", "unique_groups", "launches", "compiled"}) {
    CHECK(report[count].integer() == 1);
  }
  CHECK(report["bytes"]["fused"].integer() == 3 * tensor_bytes);
  CHECK(report["bytes"]["unfused"].integer() == 5 * tensor_bytes);
  CHECK(length_of(report["left_out"]) == 0);

  const JsonValue kernel = report["kernels"].at(0);
  CHECK(kernel["key"].text().size() == 32);
  CHECK(kernel["ops"].at(0).text() == "add");
  CHECK(kernel["ops"].at(1).text() == "relu");
  CHECK(kernel["kind"].text() == "elementwise");
  CHECK(kernel["registers"].integer() > 0);
}

TEST_CASE("bytes are null until --shape fixes the dims") {
  const Workspace space;
  const std::string model = space.save(add_relu({-1, 16}));
  const JsonDocument dynamic = space.report({"compile", model});
  CHECK(dynamic["inputs"].at(0)["shape"].at(0).text() == "S0");
  CHECK(dynamic["bytes"].is(JsonValue::Kind::null));
  CHECK(dynamic["nominal_bytes"]["fused"].integer() == 3 * 128 * 16 * 4);

  const JsonDocument fixed =
      space.report({"compile", model, "--shape", "x=2,16", "--shape", "y=2,16"});
  CHECK(fixed["bytes"]["fused"].integer() == 3 * 2 * 16 * 4);
}

TEST_CASE("a warm compile repeats the cold one's report and warnings, and runs no pass") {
  const Workspace space;
  const Words compile = {"compile", sample("mlp"), "--json", "--deny-ops", "gelo", "--time-passes"};
  const ProcessResult cold = space.run(compile);
  const ProcessResult warm = space.run(compile);
  const auto stable_part = [](const std::string& text) {
    return text.substr(0, text.find("\"compiled\""));
  };
  CHECK(stable_part(warm.out) == stable_part(cold.out));
  CHECK_FALSE(JsonDocument(cold.out)["cache"]["program_hit"].boolean());
  CHECK(JsonDocument(warm.out)["cache"]["program_hit"].boolean());
  CHECK(JsonDocument(warm.out)["compiled"].integer() == 0);
  for (const ProcessResult& result : {cold, warm}) {
    CHECK(occurrences(result.err, "'gelo' in the deny list matches no op") == 1);
  }
  CHECK_THAT(cold.err, contains("lower"));
  CHECK_THAT(warm.err, !contains("lower"));
}

TEST_CASE("each architecture gets a row, whatever the order of the flags") {
  const Workspace space;
  const std::string model = space.save(add_relu());
  const JsonDocument report =
      space.report({"compile", model, "--arch", "sm_90", "--arch", "sm_80"});
  CHECK(report["kernels"].at(0)["arch"].text() == "sm_80");
  CHECK(report["kernels"].at(1)["arch"].text() == "sm_90");
  CHECK(report["cache"]["misses"].integer() == 2);
  CHECK(space.report({"compile", model, "--arch", "sm_80,sm_90,sm_80"})["cache"]["program_hit"]
            .boolean());
}

TEST_CASE("an unknown architecture lists the known ones, even with no kernel to compile") {
  const Workspace space;
  for (const char* denied : {"", "add,relu"}) {
    const ProcessResult result =
        space.run({"compile", space.save(add_relu()), "--arch", "sm_9", "--deny-ops", denied});
    CHECK(result.exit_code == 2);
    CHECK_THAT(result.err, contains("sm_80"));
  }
}

TEST_CASE("with the cache off, nothing is stored and every launch is compiled on one thread") {
  PirWriter pir;
  pir.output(pir.op("exp", {pir.op("sin", {pir.op("exp", {pir.input("x", {64})})})}));
  const Workspace space;
  const Words compile = {"compile", space.save(pir), "--deny-ops", "sin"};
  for (const JsonDocument& report :
       {space.report(compile + Words{"--no-cache"}),
        space.report(compile, {.environment = {{"FLAGS_enable_cinn_compile_cache", "False"}}})}) {
    CHECK_FALSE(report["cache"]["enabled"].boolean());
    CHECK(report["compiled"].integer() == 2);
    CHECK(report["threads"].integer() == 1);
  }
  CHECK_FALSE(std::filesystem::exists(space.path("cache")));
  CHECK(space.report(compile)["compiled"].integer() == 1);
}

TEST_CASE("the summary says what was fused, left out, cached and saved") {
  const Workspace space;
  const std::string fused = space.output({"compile", sample("add_relu")});
  CHECK_THAT(fused, contains("2 ops into 1 launch of 1 unique kernel"));
  CHECK_THAT(fused, contains("12.3 kB instead of 20.5 kB unfused, 40% less"));
  CHECK_THAT(fused, contains("0 hits, 1 miss; 1 compiled"));
  CHECK_THAT(space.output({"compile", sample("add_relu"), "--deny-ops", "relu"}),
             contains("1 op: relu (denied)"));
}

TEST_CASE("a program may come from standard input") {
  const Workspace space;
  CHECK(space.report({"compile", "-"}, {.input = add_relu().text()})["launches"].integer() == 1);
}

TEST_CASE("explain gives reasons with layer paths, and what changed since the cached kernel") {
  const auto program = [](double factor) {
    PirWriter pir;
    const PirWriter::Value a = pir.op("exp", {pir.input("x", {64})}, {{"struct_name", "/Stem/"}});
    const PirWriter::Value b = pir.op("sin", {a}, {{"struct_name", "/Net/Wave/"}});
    pir.output(pir.scale(pir.op("mystery", {pir.op("add", {a, b})}), factor));
    return pir;
  };
  const Workspace space;
  const Words flags = {"model.json", "--deny-ops", "sin"};
  space.save(program(3));
  space.output(Words{"compile"} + flags);
  CHECK_THAT(space.output(Words{"explain"} + flags), contains("none: the cache has the 3 kernels"));

  space.save(program(5));
  const std::string text = space.output(Words{"explain"} + flags);
  CHECK_THAT(text, contains("sin: denied (it is on the deny list)\n    in /Net/Wave/"));
  CHECK_THAT(text, contains("mystery: unsupported"));
  CHECK_THAT(text, contains("exp -> add: "));
  CHECK_THAT(text, contains("3 became 5"));

  const JsonDocument report = space.report(Words{"explain"} + flags);
  CHECK(report["left_out"].at(0)["layers"].at(0).text() == "/Net/Wave/");
  CHECK(report["refused_merges"].at(0)["layers"].at(0).text() == "/Stem/");
  CHECK(length_of(report["misses"]) == 1);
}

TEST_CASE("every PIR program of the corpus compiles whole for two architectures") {
  const std::optional<std::string> corpus = corpus_folder();
  if (!corpus) return report_skipped("there is no corpus");
  const Workspace space;
  int programs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(*corpus)) {
    if (!entry.path().filename().string().starts_with("pir-")) continue;
    INFO(entry.path());
    const JsonDocument report =
        space.report({"compile", entry.path(), "--arch", "sm_80", "--arch", "sm_90", "-o", "out"});
    CHECK(report["ops"]["unfused"].integer() == 0);
    CHECK(report["launches"].integer() > 0);
    for (const JsonValue kernel : report["kernels"]) {
      const std::string name =
          std::string(kernel["key"].text()) + "." + std::string(kernel["arch"].text()) + ".cubin";
      CHECK(read_file(space.path("out/kernels/" + name)).starts_with("\177ELF"));
    }
    CHECK(space.run({"diff", "out", "out"}).exit_code == 0);
    ++programs;
  }
  CHECK(programs > 0);
}

}  // namespace
}  // namespace graphc::testing
