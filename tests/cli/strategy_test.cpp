#include <filesystem>

#include "cli/workspace.h"
#include "support/file.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Value = PirWriter::Value;

/// Such as "relu denied;".
std::string left_out(const Workspace& space, const Words& flags,
                     const ProcessOptions& options = {}) {
  const JsonDocument report =
      space.report(Words{"explain", sample("add_relu"), "--no-cache"} + flags, options);
  std::string text;
  for (const JsonValue row : report["left_out"]) {
    text += std::string(row["op"].text()) + " " + std::string(row["reason"].text()) + ";";
  }
  return text;
}

Value sum_rows(PirWriter& pir, const Value& x) {
  return pir.op("sum", {x, pir.integers({1})}, {{"keepdim", true}}, {{x.type.dims[0], 1}});
}

/// Gives each kind of fusion but the optimiser's something to do.
PirWriter fusible_in_every_way() {
  PirWriter pir;
  const auto matmul = [&](const Value& a, const Value& b) {
    return pir.op("matmul", {a, b}, {{"transpose_x", false}, {"transpose_y", false}});
  };
  const Value x = pir.input("x", {32, 32});
  const Value w = pir.input("w", {32, 32});
  const Value shared = pir.op("abs", {pir.input("shared", {32, 32})});
  const Value turned = pir.op("transpose", {x}, {{"perm", std::vector<int64_t>{1, 0}}});
  const Value first = matmul(pir.op("add", {matmul(turned, w), shared}), w);
  const Value wave = pir.op("sin", {pir.op("add", {first, shared})});
  const Value second = matmul(pir.op("subtract", {wave, sum_rows(pir, wave)}), w);
  pir.output(pir.op("tanh", {second}));
  pir.output(sum_rows(pir, second));
  pir.output(pir.op("exp", {w}));
  pir.output(pir.op("cos", {matmul(pir.input("few", {5, 32}), w)}));
  pir.output(sum_rows(pir, pir.input("wide", {1, 1 << 18})));
  return pir;
}

void check_switch(const Workspace& space, const std::string& model, const Words& run_flags,
                  const std::vector<std::string>& settings) {
  // Epilogues would take in much of what the switches are to leave apart.
  const Words library = {"--products", "library"};
  space.output(Words{"compile", model, "-o", "usual"} + library);
  const std::vector<double> expected = space.numbers(model, run_flags);
  for (const std::string& setting : settings) {
    INFO(setting);
    const Words strategy = {"--strategy", space.write("strategy.json", "{" + setting + "}")};
    space.output(Words{"compile", model, "-o", "switched"} + strategy + library);
    CHECK(space.run({"diff", "usual", "switched"}).exit_code == 1);
    CHECK(all_close(space.numbers(model, run_flags + strategy + library), expected));
    CHECK(all_close(space.numbers(model, run_flags + strategy), expected));
  }
}

TEST_CASE("flags beat the strategy file, which beats the environment") {
  const Workspace space;
  const ProcessOptions denying_add = {.environment = {{"FLAGS_deny_cinn_ops", "add;"}}};
  const Words file = {"--strategy", space.write("s.json", R"({"deny_ops": ["relu"]})")};
  CHECK(left_out(space, {}, denying_add) == "add denied;");
  CHECK(left_out(space, file, denying_add) == "relu denied;");
  CHECK(left_out(space, file + Words{"--deny-ops", "add, relu"}, denying_add) ==
        "add denied;relu denied;");
  CHECK(left_out(space, file + Words{"--deny-ops", ""}, denying_add).empty());
  CHECK(left_out(space, {}, {.environment = {{"FLAGS_allow_cinn_ops", "elementwise_add"}}}) ==
        "relu not_allowed;");
}

TEST_CASE("an allow list need not name constants, and a product that it omits is a library step") {
  const Workspace space;
  const JsonDocument report =
      space.report({"explain", space.save(fusible_in_every_way()), "--no-cache", "--allow-ops",
                    "abs add cos exp sin subtract sum tanh transpose"});
  REQUIRE(length_of(report["left_out"]) == 1);
  CHECK(report["left_out"].at(0)["reason"].text() == "library");
}

TEST_CASE("each fusion switch changes the plan and keeps the numbers") {
  const Workspace space;
  check_switch(
      space, space.save(fusible_in_every_way()), {},
      {R"("fuse_producers": false)", R"("fuse_reductions": false)", R"("recompute": false)",
       R"("fuse_siblings": false)", R"("fuse_side_by_side": false)",
       R"("fuse_matmul_layouts": false)", R"("split_reductions": false)"});
}

TEST_CASE("each other switch changes the plan and keeps a training run's losses") {
  const Workspace space;
  check_switch(space, sample("cnn_train"), {"--steps", "3"},
               {R"("fuse_all_optimizer_ops": false)"});
  check_switch(space, sample("add_relu_train"), {"--steps", "3"},
               {R"("build_cinn_pass": false)", R"("enable_inplace": false)", R"("fast_math": true)",
                R"("block_size": 64)"});
}

TEST_CASE("a bundle remembers that its buffers are not to be reused") {
  const Workspace space;
  const auto reuses = [&](const std::string& strategy) {
    space.output({"compile", sample("mlp"), "-o", "bundle", "--strategy",
                  space.write("strategy.json", strategy)});
    return space
        .report({"run", "bundle", "-o", "out", "--random-inputs", "--shape", "x=4,32", "--device",
                 "emulator"})["device_memory"]["reuses"]
        .integer();
  };
  CHECK(reuses("{}") > 0);
  CHECK(reuses(R"({"enable_inplace": false})") == 0);
}

TEST_CASE("two strategies live side by side in the cache and share their common kernels") {
  const Workspace space;
  const Words usual = {"compile", sample("mlp")};
  const Words other =
      usual + Words{"--strategy", space.write("s.json", R"({"deny_ops": "layer_norm"})")};
  CHECK_FALSE(space.report(usual)["cache"]["program_hit"].boolean());
  const JsonDocument second = space.report(other);
  CHECK_FALSE(second["cache"]["program_hit"].boolean());
  CHECK(second["cache"]["hits"].integer() > 0);
  for (const Words& again : {usual, other, usual + Words{"--deny-ops", "layer_norm"}}) {
    CHECK(space.report(again)["cache"]["program_hit"].boolean());
  }
}

TEST_CASE("debug_graphviz_path gets the picture, warm too") {
  const Workspace space;
  const Words compile = {"compile", sample("add_relu"), "--strategy",
                         space.write("s.json", R"({"debug_graphviz_path": "pictures/"})")};
  for (int build = 0; build < 2; ++build) {
    space.output(compile);
    CHECK_THAT(read_file(space.path("pictures/plan.dot")), contains("add, relu"));
    std::filesystem::remove_all(space.path("pictures"));
  }
}

TEST_CASE("Paddle's other strategy fields get a notice, and mistakes an error") {
  const Workspace space;
  const auto with_strategy = [&](const std::string& text) {
    return space.run({"keys", sample("add_relu"), "--strategy", space.write("s.json", text)});
  };
  const ProcessResult noticed =
      with_strategy("\xef\xbb\xbf{\"fuse_bn_act_ops\": true, \"enable_inplace\": null}");
  CHECK(noticed.exit_code == 0);
  CHECK_THAT(noticed.err, contains(R"("fuse_bn_act_ops" has no effect)"));

  for (const auto& [text, message] : std::map<std::string, std::string>{
           {R"({"enable_inplcae": true})", R"(the nearest is "enable_inplace")"},
           {R"({"fast_math": "yes"})", "true or false"},
           {R"({"block_size": 100})", "64, 128, 256 or 512"},
           {R"({"eligible": "some"})", R"("all" or "cinn")"},
           {R"({"deny_ops": [1]})", "should be a string"},
           {"[]", "one JSON object"},
           {R"({"fast_math")", "cut off"}}) {
    const ProcessResult refused = with_strategy(text);
    CHECK(refused.exit_code == 2);
    CHECK_THAT(refused.err, contains("s.json: ") && contains(message));
  }
}

}  // namespace
}  // namespace graphc::testing
