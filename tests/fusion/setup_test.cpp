#include <string>

#include "plan/statistics.h"
#include "programs/programs.h"
#include "testing/catch.h"

using namespace graphc;
using namespace graphc::testing;

namespace {

/// The keys of the setup steps, or of the kernels that every run launches.
std::vector<std::string> keys_of(const Plan& plan, bool setup) {
  std::vector<std::string> keys;
  for_each_step(plan.steps, [&](const Step& step) {
    if (step.kind == Step::Kind::kernel && step.is_setup == setup) {
      keys.push_back(plan.groups[step.group].key.text);
    }
  });
  return keys;
}

Value positions(TestProgram& program, const Shape& shape, int64_t axis) {
  return cast(iota(program.builder(), shape, axis), DType::f32);
}

}  // namespace

TEST_CASE("a norm's factors are computed once, unless the program updates their source") {
  TestProgram program;
  const Value variance = program.parameter("variance", {16, 1});
  const Value factor = unary(Prim::rsqrt, variance + 1e-5);
  program.output(
      fma(program.input("x", {16, 100}), factor, program.parameter("b", {16, 1}) * factor));
  const Plan plan = program.planned().plan;
  REQUIRE(keys_of(plan, true).size() == 1);
  REQUIRE(keys_of(plan, false).size() == 1);
  CHECK_THAT(keys_of(plan, true)[0], contains("rsqrt"));
  CHECK_THAT(keys_of(plan, false)[0], !contains("rsqrt"));
  CHECK(keys_of(program.planned({.setup_steps = false}).plan, true).empty());

  program.builder().graph().updates.push_back({"variance", (variance * 0.9).id()});
  CHECK(keys_of(program.planned().plan, true).empty());
}

TEST_CASE("setup keeps no broadcast, no view, and nothing that is cheap to make from positions") {
  TestProgram program;
  const Value x = program.input("x", {64, 64});
  program.output(x + program.parameter("row", {1, 64}) * program.parameter("column", {64, 1}));
  program.output(matmul(x, transpose(program.parameter("w", {64, 64}), {1, 0})));
  program.output(
      select(positions(program, {64, 64}, 1) <= positions(program, {64, 64}, 0), x, 0.0));
  CHECK(keys_of(program.planned().plan, true).empty());
}

TEST_CASE("a table of sines is made once, but is not kept repeated") {
  TestProgram program;
  const Value angles = positions(program, {32, 1}, 0) * positions(program, {1, 16}, 1);
  const Value table = broadcast_to(unary(Prim::sin, angles), {8, 32, 16}) * 2.0;
  program.output(program.input("x", {8, 32, 16}) * table);
  const Plan plan = program.planned().plan;
  REQUIRE(keys_of(plan, true).size() == 1);
  CHECK_THAT(keys_of(plan, true)[0], contains("sin") && !contains("8, 32"));
  CHECK_THAT(keys_of(plan, false).at(0), !contains("sin"));
}

TEST_CASE("a setup step never shares a launch with a run's kernel that reads the same weight") {
  TestProgram program;
  const Value x = program.input("x", {256});
  const Value weight = program.parameter("w", {256});
  program.output(x * weight + unary(Prim::exp, weight));
  const Plan plan = program.planned().plan;
  CHECK(keys_of(plan, true).size() == 1);
  CHECK(keys_of(plan, false).size() == 1);
}

TEST_CASE("a weight that both arms of a branch prepare is prepared once, before the branch") {
  TestProgram program;
  Builder& builder = program.builder();
  const Value x = program.input("x", {256});
  const Value weight = program.parameter("w", {256});
  const Value condition = program.input("condition", {}, DType::boolean);
  Call call;
  for (const Prim prim : {Prim::add, Prim::mul}) {
    call.blocks.push_back(builder.open_block());
    builder.close_block({binary(prim, x, unary(Prim::tanh, weight))});
  }
  program.output(
      builder.step(Prim::branch, call, {condition}, {ResultType::of(DType::f32, {256})})[0]);
  const Plan plan = program.planned().plan;
  CHECK(plan.steps.at(0).is_setup);
  CHECK(keys_of(plan, true).size() == 1);
  for (const std::string& key : keys_of(plan, false)) CHECK_THAT(key, !contains("tanh"));
}
