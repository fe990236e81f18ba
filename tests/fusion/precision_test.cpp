#include <algorithm>
#include <cfloat>
#include <functional>
#include <string>

#include "fusion/layout/axis_order.h"
#include "programs/programs.h"
#include "testing/catch.h"

using namespace graphc;
using namespace graphc::testing;

namespace {

Plan half_plan(const TestProgram& program) {
  return program.planned({.precision = Precision::float16}).plan;
}

/// The dtypes of the tensors of this size that a run's kernels write, in their order.
std::vector<DType> written(const Plan& plan, int64_t elements) {
  std::vector<DType> dtypes;
  for (const Step& step : plan.steps) {
    for (const BufferId output : step.outputs) {
      if (!step.is_setup && element_count(plan.buffers[output].shape) == elements) {
        dtypes.push_back(plan.buffers[output].dtype);
      }
    }
  }
  return dtypes;
}

Value linear(TestProgram& program, Value x, int64_t width) {
  return matmul(x, program.parameter("w", {x.dim(-1), width}));
}

/// The result of a product, which a second kernel reads for `between` on the way to another.
Plan plan_with(const std::function<Value(Value)>& between) {
  TestProgram program;
  program.output(linear(program, between(linear(program, program.input("x", {64, 32}), 400)), 16));
  return half_plan(program);
}

Value normalised(Value x) { return x / reduce(Prim::reduce_sum, x * x, {-1}, true); }

/// Its products are the ops 0 and 1.
void attend(TestProgram& program, DType dtype, DType score_dtype) {
  program.begin_op("scores");
  const Value scores =
      matmul(program.input("q", {2, 20, 16}, dtype), program.input("k", {2, 16, 24}, dtype));
  const Value probabilities = cast(softmax_of(widen(cast(scores, score_dtype))), dtype);
  program.begin_op("mix");
  program.output(matmul(probabilities, program.input("v", {2, 24, 16}, dtype)));
}

using DTypes = std::vector<DType>;

}  // namespace

TEST_CASE("a tensor between two products is stored in half, and the output as it is declared") {
  const Plan plan = plan_with(normalised);
  CHECK(written(plan, 64 * 400) == DTypes{DType::f16, DType::f16});
  CHECK(written(plan, 64 * 16) == DTypes{DType::f32});
}

TEST_CASE("scores, angles and what becomes an index stay in float32") {
  const std::function<Value(Value)> between = GENERATE(
      as<std::function<Value(Value)>>(), [](Value x) { return softmax_of(x) + 1.0; },
      [](Value x) { return unary(Prim::sin, normalised(x)); },
      [](Value x) { return cast(cast(normalised(x), DType::i32), DType::f32); });
  CHECK(written(plan_with(between), 64 * 400).at(0) == DType::f32);
}

TEST_CASE("a number that float16 cannot hold keeps the product that reads it in float32") {
  const auto masked = [](Value x) { return select(x > 0.0, x, -FLT_MAX); };
  CHECK(written(plan_with(masked), 64 * 400) == DTypes{DType::f32});
  const auto clipped = [](Value x) { return maximum(x, -FLT_MAX); };
  CHECK(written(plan_with(clipped), 64 * 400) == DTypes{DType::f16});
}

TEST_CASE("a residual stream is stored once, although a product reads it too") {
  TestProgram program;
  Value stream = linear(program, program.input("x", {512, 32}), 256);
  for (int layer = 0; layer < 2; ++layer) {
    stream = stream + linear(program, maximum(linear(program, stream, 160), 0.0), 256);
  }
  program.output(linear(program, stream, 16));
  CHECK(written(half_plan(program), 512 * 256) == DTypes(3, DType::f16));
}

TEST_CASE("an epilogue gets the sums unrounded") {
  TestProgram program;
  program.output(linear(program, program.input("x", {64, 32}, DType::f32), 48) * 0.5);
  const std::string key = half_plan(program).groups.back().key.text;
  const size_t product = key.find("= product");
  REQUIRE(product != std::string::npos);
  CHECK_THAT(key.substr(0, product), contains("float16"));
  CHECK_THAT(key.substr(product), !contains("float16"));
}

TEST_CASE("an embedding and the product that shares its table read one 16-bit copy") {
  TestProgram program;
  const Value table = program.parameter("table", {1000, 64});
  const Value rows = gather(table, {program.input("ids", {8, 1}, DType::i64), 1}, {8, 64});
  program.output(matmul(normalised(rows), transpose(table, {1, 0})));
  const Plan plan = half_plan(program);
  const auto reads_original = [&](const Step& step) {
    return std::ranges::any_of(step.inputs, [&](const View& input) {
      return input.buffer == plan.parameters[0].view.buffer;
    });
  };
  CHECK(std::ranges::count_if(plan.steps, reads_original) == 1);
  CHECK(std::ranges::find_if(plan.steps, reads_original)->is_setup);
}

TEST_CASE("TF32 applies to every product but those that are kept") {
  TestProgram program;
  program.begin_op("first");
  const Value hidden = linear(program, program.input("x", {64, 32}), 48);
  program.begin_op("second");
  program.output(linear(program, hidden, 16));
  const Plan plan = program.planned({.precision = Precision::tf32, .keeps_float32 = {true}}).plan;
  REQUIRE(plan.groups.size() == 2);
  CHECK_THAT(plan.groups[0].key.text, !contains("tf32"));
  CHECK_THAT(plan.groups[1].key.text, contains("tf32"));
}

TEST_CASE("TF32 leaves an attention in float16 as it is") {
  TestProgram program;
  attend(program, DType::f16, DType::f16);
  const Plan plan = program.planned({.precision = Precision::tf32}).plan;
  REQUIRE(plan.groups.size() == 1);
  CHECK_THAT(plan.groups[0].key.text, contains("attention") && !contains("tf32"));
}

TEST_CASE("either product of an attention can be kept from TF32") {
  const bool keeps_first = GENERATE(true, false);
  TestProgram program;
  attend(program, DType::f32, DType::f32);
  const Plan plan =
      program.planned({.precision = Precision::tf32, .keeps_float32 = {keeps_first, !keeps_first}})
          .plan;
  REQUIRE(plan.groups.size() == 3);
  CHECK_THAT(plan.groups[keeps_first ? 0 : 2].key.text, contains("product") && !contains("tf32"));
  CHECK_THAT(plan.groups[keeps_first ? 2 : 0].key.text, contains("tf32"));
}

TEST_CASE("an attention in float32 keeps the program's own rounding of its scores") {
  TestProgram program;
  attend(program, DType::f32, DType::bf16);
  CHECK(written(program.planned().plan, 2 * 20 * 24).at(0) == DType::bf16);
}

TEST_CASE("a layout goes through a reshape only if that joins neighbours in memory") {
  const Shape image = {2, 12, 5, 7};
  const AxisOrder last = channels_last_order(4);
  CHECK(order_after_reshape(image, last, {2, 3, 4, 5, 7}) == AxisOrder{0, 3, 4, 1, 2});
  CHECK(order_after_reshape(image, last, {2, 12, 1, 35}) == AxisOrder{0, 2, 3, 1});
  CHECK(order_after_reshape(image, last, {2, 12, 5, 1, 7}) == AxisOrder{0, 2, 3, 4, 1});
  CHECK(!order_after_reshape(image, last, {2, 420}));
  CHECK(!order_after_reshape(image, last, {24, 5, 7}));
  CHECK(!order_after_reshape(image, last, {2, 5, 12, 7}));
}
