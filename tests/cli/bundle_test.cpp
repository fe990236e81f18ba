#include <filesystem>

#include "cli/workspace.h"
#include "support/file.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

namespace fs = std::filesystem;

/// The relative path of the bundle's first file with this ending.
std::string file_ending_in(const Workspace& space, const std::string& bundle,
                           const std::string& ending) {
  for (const auto& file : files_below(space.path(bundle))) {
    if (file.first.ends_with(ending)) return bundle + "/" + file.first;
  }
  return "";
}

TEST_CASE("a bundle has the same bytes uncached, cold and warm, from anywhere") {
  const Workspace space;
  space.write("copy.json", read_file(sample("mlp/model.json")));
  space.output({"compile", sample("mlp"), "-o", "uncached", "--no-cache"});
  space.output({"compile", sample("mlp"), "-o", "cold", "-j", "3"});
  space.output({"compile", "copy.json", "-o", "deep/down/warm/", "--require-cached"});
  const auto files = files_below(space.path("uncached"));
  CHECK(files.size() > 3);
  CHECK(files.size() % 3 == 1);
  CHECK(files == files_below(space.path("cold")));
  CHECK(files == files_below(space.path("deep/down/warm")));
  CHECK(space.output({"diff", "cold", "uncached/plan.json"}) == "The bundles are identical.\n");
}

TEST_CASE("the flag -o replaces its own old files and keeps all others") {
  const Workspace space;
  space.output({"compile", space.save(add_relu()), "-o", "fresh"});
  auto expected = files_below(space.path("fresh"));

  space.output({"compile", sample("add_relu"), "-o", "out", "--arch", "sm_80"});
  if (GENERATE(false, true)) {
    for (const char* name : {"notes.txt", "kernels/mine.cu"}) {
      space.write(std::string("out/") + name, expected[name] = "mine");
    }
  }
  space.output({"compile", "model.json", "-o", "out"});
  CHECK(files_below(space.path("out")) == expected);
  CHECK(space.shell("find . -name '*staging*'").out.empty());
}

TEST_CASE("the flag -o takes the working folder, and a link to a folder") {
  const Workspace space;
  const ProcessResult result = space.shell(
      "set -e; mkdir here there; ln -s there link; graphc compile " + space.save(add_relu()) +
      " -o link; test -L link; cd here; graphc compile ../model.json -o .; graphc diff . ../there");
  CHECK(result.exit_code == 0);
}

TEST_CASE("the flag -o leaves a file, and someone else's plan.json, as they are") {
  const Workspace space;
  fs::create_directory(space.path("theirs"));
  for (const char* file : {"theirs/plan.json", "file"}) {
    space.write(file, R"({"holiday": "Rome"})");
    const std::string output = fs::path(file).begin()->string();
    CHECK(space.run({"compile", space.save(add_relu()), "-o", output}).exit_code == 3);
    CHECK_THAT(read_file(space.path(file)), contains("Rome"));
  }
}

TEST_CASE("a write that fails midway leaves the old bundle whole") {
  const Workspace space;
  space.output({"compile", sample("add_relu"), "-o", "out"});
  space.output({"compile", space.save(add_relu())});
  if (GENERATE(false, true)) space.write("out/notes.txt", "mine");
  const auto before = files_below(space.path("out"));
  const ProcessResult result = space.shell("ulimit -f 1; graphc compile model.json -o out");
  CHECK(result.exit_code == 3);
  CHECK(files_below(space.path("out")) == before);
}

TEST_CASE("processes that race for one -o leave one whole bundle") {
  const Workspace space;
  space.output({"compile", space.save(add_relu({4}), "a.json"), "-o", "a"});
  space.output({"compile", space.save(add_relu({8}), "b.json"), "-o", "b"});
  const ProcessResult result = space.shell(
      "for model in a b a b a b a b; do graphc compile $model.json -q -o out || echo failed & done"
      "; wait; find . -name '*staging*'");
  CHECK(result.out.empty());
  const auto files = files_below(space.path("out"));
  CHECK((files == files_below(space.path("a")) || files == files_below(space.path("b"))));
}

TEST_CASE("a flag that comes too late for a bundle gets a warning") {
  const Workspace space;
  space.output({"compile", space.save(add_relu()), "-o", "bundle"});
  for (const Words& command : {Words{"run", "-o", "out", "--random-inputs"}, Words{"profile"},
                               Words{"bench"}, Words{"viz"}}) {
    CAPTURE(command);
    const std::string warning = "--precision has no effect";
    CHECK_THAT(space.run(command + Words{"bundle", "--precision=tf32"}).err, contains(warning));
    CHECK_THAT(space.run(command + Words{"model.json", "--precision=tf32"}).err,
               !contains(warning));
  }
}

TEST_CASE("a damaged bundle is bad input, and -o mends it") {
  const Workspace space;
  const Words compile = {"compile", space.save(add_relu()), "-o", "out"};
  space.output(compile);
  const std::string plan = read_file(space.path("out/plan.json"));
  const std::string ptx = file_ending_in(space, "out", ".ptx");
  const auto refusal_after = [&](const std::string& file, const std::string& bytes) {
    space.write(file, bytes);
    const ProcessResult result = space.run({"run", "out", "-o", "numbers", "--random-inputs"});
    CHECK(result.exit_code == 2);
    space.output(compile);
    return result.err;
  };
  CHECK_THAT(refusal_after("out/plan.json", plan.substr(0, 200)), contains("plan.json: it is cut"));
  CHECK_THAT(refusal_after("out/plan.json", ""), contains("plan.json"));
  CHECK_THAT(refusal_after("out/plan.json", replaced(plan, "\"version\": 1", "\"version\": 3")),
             contains("version 3"));
  CHECK_THAT(refusal_after("out/plan.json", replaced(plan, "\"group\": 0", "\"group\": 1")),
             contains("steps[0]: its group does not exist"));
  CHECK_THAT(refusal_after(ptx, "// cut"), contains(ptx + ": it is damaged"));
  CHECK(read_file(space.path("out/plan.json")) == plan);
  CHECK_THAT(space.run({"compile", "out"}).err, contains("it is a bundle"));
}

TEST_CASE("an edited plan is refused, by its checksum or else by what it states twice") {
  const Workspace space;
  space.output({"compile", sample("mlp"), "--products", "library", "-o", "out"});
  const std::string sealed = read_file(space.path("out/plan.json"));
  const std::string unsealed = replaced(sealed, "\n  \"checksum\"", "\n  \"note\"");
  const auto run_with = [&](const std::string& plan) {
    space.write("out/plan.json", plan);
    return space.run({"run", "out", "-o", "numbers", "--random-inputs", "--shape", "x=40,32",
                      "--device", "emulator"});
  };
  CHECK(run_with(unsealed).exit_code == 0);
  CHECK(run_with(replaced(sealed, "\n  \"inputs\"", " \"mine\": 1, \"inputs\"")).exit_code == 0);

  const std::vector<std::pair<std::string, std::string>> edits = {
      {R"("m": 64)", R"("m": 32)"},
      {R"("k": 32)", R"("k": 31)"},
      {R"("n": "S0")", R"("n": 1)"},
      {R"("batch_count": 1)", R"("batch_count": 0)"},
      {R"("offset": 0)", R"("offset": 4)"},
      {R"("symbols": ["S0"], "subgraph")", R"("symbols": ["S0 - 1"], "subgraph")"},
      {R"("value": "S0")", R"("value": "S0 - 1")"},
      {R"("blocks": ")", R"("blocks": "-1 + )"},
      {R"("threads": [8, 32])", R"("threads": [18, 32])"},
      {R"("function": "g)", R"("function": "h)"},
      {R"("uses": 1)", R"("uses": 2)"}};
  for (const auto& [before, after] : edits) {
    CAPTURE(after);
    CHECK_THAT(run_with(replaced(sealed, before, after)).err, contains("its own checksum"));
    CHECK(run_with(replaced(unsealed, before, after)).exit_code == 2);
  }
}

// The fixture is never to be compiled again: it stands for the bundles that users have kept.
TEST_CASE("a version-1 bundle still opens, and gives its program's numbers") {
  const Workspace space;
  const std::string fixture = source_path("tests/cli/version_1");
  for (const Words& sizes : {Words{"--shape", "x=5,8", "--shape", "y=5,8", "--seed", "1"},
                             Words{"--shape", "x=300,8", "--shape", "y=1,8", "--seed", "2"}}) {
    CHECK(all_close(
        space.numbers(fixture + "/bundle", sizes),
        space.numbers(fixture + "/program.json", sizes + Words{"--device", "reference"})));
  }
  CHECK_THAT(space.output({"viz", fixture + "/bundle"}), contains("while"));
  CHECK(space.run({"diff", fixture + "/bundle", fixture + "/bundle"}).exit_code == 0);
}

TEST_CASE("diff names the groups that vanished and appeared, and fails only on growth if asked") {
  const Workspace space;
  space.output({"compile", sample("add_relu"), "-o", "fused"});
  space.output({"compile", sample("add_relu"), "-o", "apart", "--strategy",
                space.write("s.json", R"({"fuse_producers": false})")});

  const ProcessResult result = space.run({"diff", "fused", "apart", "--json"});
  CHECK(result.exit_code == 1);
  const JsonDocument report(result.out);
  CHECK(length_of(report["vanished"]) == 1);
  CHECK(length_of(report["appeared"]) == 2);
  CHECK(report["launches"]["after"].integer() == 2);
  CHECK(report["bytes"]["after"].integer() - report["bytes"]["before"].integer() == 2 * 4096);
  CHECK_THAT(space.run({"diff", "fused", "apart"}).out, contains("1 -> 2 (+1)"));

  for (const char* measures : {"launches", "bytes", "launches,bytes"}) {
    CHECK(space.run({"diff", "fused", "apart", "--fail-on", measures}).exit_code == 1);
    CHECK(space.run({"diff", "apart", "fused", "--fail-on", measures}).exit_code == 0);
  }
  CHECK(space.run({"diff", "fused", "apart", "--fail-on", "speed"}).exit_code == 2);
  CHECK(space.run({"diff", "fused", sample("add_relu")}).exit_code == 2);
}

TEST_CASE("diff sees growth in bytes while dims are unknown, and says how a key changed") {
  const Workspace space;
  space.output({"compile", space.save(add_relu({-1, 16})), "-o", "narrow"});
  space.output({"compile", space.save(add_relu({-1, 32})), "-o", "wide"});
  const ProcessResult result = space.run({"diff", "narrow", "wide", "--fail-on", "bytes"});
  CHECK(result.exit_code == 1);
  CHECK_THAT(result.out, contains("in place of") && contains("16]` became"));
  CHECK(space.run({"diff", "narrow", "wide", "--fail-on", "launches"}).exit_code == 0);
}

TEST_CASE("diff's gates count a library step as a launch that moves its operands") {
  const Workspace space;
  const auto compile = [&](const char* bundle, int products, const char* how) {
    PirWriter pir;
    PirWriter::Value x = pir.input("x", {32, 32});
    const PirWriter::Value w = pir.input("w", {32, 32});
    for (int i = 0; i < products; ++i) {
      x = pir.op("matmul", {x, w}, {{"transpose_x", false}, {"transpose_y", false}});
    }
    pir.output(x);
    space.output({"compile", space.save(pir), "--products", how, "-o", bundle});
  };
  compile("one", 1, "library");
  compile("two", 2, "library");
  compile("kernel", 1, "generated");
  for (const char* measure : {"launches", "bytes"}) {
    CAPTURE(measure);
    CHECK(space.run({"diff", "one", "two", "--fail-on", measure}).exit_code == 1);
    CHECK(space.run({"diff", "two", "one", "--fail-on", measure}).exit_code == 0);
    CHECK(space.run({"diff", "one", "kernel", "--fail-on", measure}).exit_code == 0);
  }
}

TEST_CASE("diff sees other weights") {
  const Workspace space;
  const Words compile = {"compile", sample("add_relu_train"), "--with-weights", "-o"};
  std::string weights = read_file(sample("add_relu_train/model.pdiparams"));
  space.output(compile + Words{"own"});
  space.output(compile + Words{"same", "--params", space.write("other.pdiparams", weights)});
  weights.back() ^= 1;
  space.output(compile + Words{"other", "--params", space.write("other.pdiparams", weights)});
  CHECK(space.run({"diff", "own", "same"}).exit_code == 0);
  const ProcessResult result = space.run({"diff", "own", "other"});
  CHECK(result.exit_code == 1);
  CHECK_THAT(result.out, contains("differs in: weights"));
}

TEST_CASE("diff sees one changed byte of a kernel") {
  const Workspace space;
  for (const char* bundle : {"a", "b"}) {
    space.output({"compile", space.save(add_relu()), "-o", bundle});
  }
  const std::string cubin = file_ending_in(space, "b", ".cubin");
  space.write(cubin, replaced(read_file(space.path(cubin)), "ELF", "ELG"));
  const ProcessResult result = space.run({"diff", "a", "b"});
  CHECK(result.exit_code == 1);
  CHECK_THAT(result.out, contains("changed") && contains("sm_90: new cubin"));
}

}  // namespace
}  // namespace graphc::testing
