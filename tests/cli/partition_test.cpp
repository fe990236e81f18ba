// Scenarios in which other compilers grouped ops that cannot run together.
#include "cli/workspace.h"
#include "frontend/npy.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Value = PirWriter::Value;

/// `a = exp(x); b = exp(y); x = a + sin(b); y = b + sin(a)`, again and again. With `sin` left out,
/// `a` could join the first sum or `b` the second, but both together would make a cycle.
PirWriter crossed(int rounds) {
  PirWriter pir;
  Value x = pir.input("x", {64});
  Value y = pir.input("y", {64});
  for (int round = 0; round < rounds; ++round) {
    const Value a = pir.op("exp", {x});
    const Value b = pir.op("exp", {y});
    x = pir.op("add", {a, pir.op("sin", {b})});
    y = pir.op("add", {b, pir.op("sin", {a})});
  }
  pir.output(x);
  pir.output(y);
  return pir;
}

TEST_CASE("groups that are legal alone never form a cycle together") {
  const Workspace space;
  const std::string model = space.save(crossed(1));
  const JsonDocument report = space.report({"compile", model, "--deny-ops", "sin", "-o", "bundle"});
  CHECK(report["ops"]["fused"].integer() == 4);
  CHECK(report["ops"]["unfused"].integer() == 2);
  // Reading a bundle checks that no step comes before one that it needs.
  CHECK(all_close(space.numbers("bundle"), space.numbers(model, {"--device", "reference"})));
}

TEST_CASE("50,000 ops of crossed groups are planned in a valid order") {
  const Workspace space;
  constexpr int rounds = 50'000 / 6 + 1;
  const JsonDocument report =
      space.report({"compile", space.save(crossed(rounds)), "--deny-ops", "sin", "-o", "bundle"});
  CHECK(report["ops"]["fused"].integer() == 4 * rounds);
  CHECK(report["unique_groups"].integer() < 10);
  CHECK(space.run({"viz", "bundle", "--key", std::string(report["kernels"].at(0)["key"].text())})
            .exit_code == 0);
}

TEST_CASE("a value that only an if's body reads is stored before the if") {
  PirWriter pir;
  const Value x = pir.input("x", {64});
  const Value a = pir.op("exp", {x});
  const Value b = pir.branch(
      pir.input("c", {1}, "bool"), [&] { return pir.op("tanh", {a}); }, [&] { return x; });
  pir.output(pir.op("add", {a, b}));
  const Workspace space;
  const std::string model = space.save(pir);

  const JsonDocument report = space.report({"compile", model});
  CHECK(report["launches"].integer() == 3);
  CHECK(report["ops"]["total"].integer() == 3);
  for (const uint8_t condition : {0, 1}) {
    const std::string file = space.write("c.npy", encode_npy({DType::boolean, {1}, {condition}}));
    const Words input = {"--input", "c=" + file};
    CHECK(all_close(space.numbers(model, input),
                    space.numbers(model, input + Words{"--device", "reference"})));
  }
}

}  // namespace
}  // namespace graphc::testing
