// Ops whose meaning depends on a size that is unknown when the program is compiled.

#include <string>
#include <vector>

#include "frontend/npy.h"
#include "testing/catch.h"
#include "workspace.h"

namespace graphc::testing {
namespace {

using Dims = std::vector<int64_t>;

PirWriter squeezed(const Dims& axes, const Dims& declared) {
  PirWriter pir;
  const PirWriter::Value x = pir.op("relu", {pir.input("x", {-1, 3})});
  pir.output(pir.op("squeeze", {x, pir.integers(axes)}, {}, {declared}));
  return pir;
}

Words run_at(const std::string& model, const std::string& shape) {
  return {"run", model, "--random-inputs", "--shape", "x=" + shape, "-o", "out"};
}

Dims result_dims(const Workspace& workspace, const Words& words) {
  workspace.output(words);
  return read_npy(workspace.path("out/output_0.npy")).dims;
}

}  // namespace

TEST_CASE("run plans again where a guess about a squeezed dim is wrong, and a bundle refuses") {
  const Workspace workspace;
  const bool names_axis = GENERATE(false, true);
  const std::string model = workspace.save(names_axis ? squeezed({0}, {3}) : squeezed({}, {-1, 3}));
  CHECK(result_dims(workspace, run_at(model, "1,3")) == Dims{3});
  CHECK(result_dims(workspace, run_at(model, "2,3")) == Dims{2, 3});
  CHECK(result_dims(workspace, run_at(model, "5,3") + Words{"--require-cached"}) == Dims{5, 3});

  workspace.output({"compile", model, "-o", "bundle"});
  workspace.output(run_at("bundle", names_axis ? "1,3" : "2,3"));
  const ProcessResult refusal = workspace.run(run_at("bundle", names_axis ? "2,3" : "1,3"));
  CHECK(refusal.exit_code == 2);
  CHECK_THAT(refusal.err, contains("squeeze (the plan had to guess whether axis 0 is 1"));
  CHECK_THAT(refusal.err, contains("--shape"));
}

TEST_CASE("a rank that follows the data is refused") {
  const Workspace workspace;
  PirWriter pir;
  const PirWriter::Value found = pir.op("nonzero", {pir.input("x", {1})}, {}, {{-1, 1}, "int64"});
  pir.output(pir.op("squeeze", {found, pir.integers({})}, {}, {{-1}, "int64"}));
  const ProcessResult refusal = workspace.run(run_at(workspace.save(pir), "1"));
  CHECK(refusal.exit_code == 2);
  CHECK_THAT(refusal.err, contains("follows the data"));
}

TEST_CASE("a slice past 2^31 elements of an unknown dim keeps its bounds") {
  const Workspace workspace;
  PirWriter pir;
  // The table is never stored, so the test needs no memory.
  const PirWriter::Value length = pir.input("length", {}, "int64");
  const PirWriter::Value table =
      pir.op("arange", {pir.full(0, {1}, "int64"), length, pir.full(1, {1}, "int64")},
             {{"dtype", "int64"}}, {{-1}, "int64"});
  pir.output(pir.op("slice", {table, pir.integers({2147483646}), pir.integers({2147483650})},
                    {{"axes", Dims{0}}}));
  Tensor count = Tensor::zeros(DType::i64, {});
  count.set_integer(0, 3'000'000'000);
  workspace.write("length.npy", encode_npy(count));
  workspace.output({"run", workspace.save(pir), "--input", "length=length.npy", "-o", "out"});
  const Tensor result = read_npy(workspace.path("out/output_0.npy"));
  REQUIRE(result.dims == Dims{4});
  CHECK(result.integer_at(3) == 2147483649);
}

TEST_CASE("a shape takes wildcards, and a name that is given outright wins") {
  const Workspace workspace;
  PirWriter pir;
  for (const char* name : {"k0", "k1", "past_k_2"})
    pir.output(pir.op("relu", {pir.input(name, {-1, 4})}));
  const std::string model = workspace.save(pir);
  const Words flags = {"--shape", "*k*=2,4", "--shape", "k1=3,4"};
  CHECK_THAT(workspace.output(Words{"compile", model} + flags),
             contains("k0 float32[2, 4], k1 float32[3, 4], past_k_2 float32[2, 4]"));
  CHECK(result_dims(workspace, Words{"run", model, "--random-inputs", "-o", "out"} + flags) ==
        Dims{2, 4});
  CHECK_THAT(workspace.run({"compile", model, "--shape", "v*=2,4"}).err,
             contains("matches no input"));
}

TEST_CASE("compile says when a program cannot run, and two gates can fail on it") {
  const Workspace workspace;
  PirWriter pir = add_relu();
  workspace.output({"compile", workspace.save(pir), "--require-runnable", "-o", "before"});
  pir.output(pir.op("cholesky", {pir.input("z", {4, 4})}));
  const std::string model = workspace.save(pir);

  const ProcessResult warned = workspace.run({"compile", model, "-o", "after"});
  CHECK(warned.exit_code == 0);
  CHECK_THAT(warned.err, contains("cannot execute cholesky"));
  CHECK(workspace.run({"compile", model, "--require-runnable"}).exit_code == 1);
  CHECK(workspace.run({"diff", "before", "after", "--fail-on", "unfused"}).exit_code == 1);
  CHECK(workspace.run({"diff", "after", "before", "--fail-on", "unfused"}).exit_code == 0);
}

}  // namespace graphc::testing
