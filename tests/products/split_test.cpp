// Sums that are cut into pieces, always or only at some sizes.

#include "plan/plan_diff.h"
#include "plan/statistics.h"
#include "products/comparison.h"
#include "runtime/launching.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Blocks = std::vector<int64_t>;

Bindings with_size(int64_t size) {
  Bindings sizes;
  sizes.bind({}, size);
  return sizes;
}

/// Of each launch, where the program's one unknown dim has this size.
Blocks blocks_at(const Plan& plan, int64_t size) {
  Blocks blocks;
  for (const Step& step : plan.steps) {
    if (step.kind != Step::Kind::kernel) continue;
    const PlanGroup& group = plan.groups[step.group];
    const Bindings sizes = bind_key_symbols(group.key.symbols, step, with_size(size));
    blocks.push_back(sizes.evaluate(choose_variant(group.kernels[0].variants, sizes).blocks));
  }
  return blocks;
}

int64_t bytes_at(const Plan& plan, int64_t size) {
  int64_t bytes = 0;
  for (const Step& step : plan.steps) {
    if (step.kind == Step::Kind::kernel) bytes += with_size(size).evaluate(bytes_moved(plan, step));
  }
  return bytes;
}

int64_t split_launches(const Comparison& comparison) {
  return statistics_of(comparison.plan()).split_launches;
}

TEST_CASE("a long sum with few results is split, and a short one is not") {
  const int depth = GENERATE(256, 20001);
  TestProgram program;
  program.output(
      maximum(matmul(program.input("a", {24, depth}), program.input("b", {depth, 20})), 0));
  const Comparison comparison(program);
  comparison.agree_at({}, 2e-5);
  CHECK(split_launches(comparison) == (depth > 256 ? 1 : 0));
}

TEST_CASE("with unknown rows, a long sum is split for few and left whole for many") {
  const auto [dtype, arch] = GENERATE(table<DType, std::string>(
      {{DType::f32, "sm_90"}, {DType::f16, "sm_80"}, {DType::f16, "sm_75"}}));
  CAPTURE(dtype_name(dtype), arch);
  constexpr int64_t depth = 16384;
  constexpr int64_t columns = 96;
  TestProgram program;
  const Value product = matmul(program.input("x", {program.builder().new_symbol(), depth}, dtype),
                               program.input("w", {depth, columns}, dtype));
  program.output(cast(maximum(product + program.input("b", {columns}, dtype), 0), dtype));
  const Comparison comparison(program, {.arch = arch});
  const Plan& plan = comparison.plan();
  REQUIRE(split_launches(comparison) == 1);
  for (const int rows : {1, 16, 64}) CHECK(blocks_at(plan, rows)[0] >= 64);
  CHECK(blocks_at(plan, 8192)[0] == 0);
  CHECK(blocks_at(plan, 8192)[1] >= 120);

  const auto operand_bytes = [element = dtype_size(dtype)](int64_t rows) {
    return (rows * depth + depth * columns + columns + rows * columns) * element;
  };
  CHECK(bytes_at(plan, 8192) == operand_bytes(8192));
  CHECK(bytes_at(plan, 1) ==
        operand_bytes(1) + 2 * with_size(1).evaluate(*plan.steps[0].split_bytes));
  for (const int rows : {0, 1, 19}) comparison.agree_at({rows}, tolerance_of(dtype));
}

TEST_CASE("a sum of unknown length is split only where it turns out long") {
  const int rows = GENERATE(1, 24);
  TestProgram program;
  const Dim depth = program.builder().new_symbol();
  program.output(
      maximum(matmul(program.input("a", {rows, depth}), program.input("b", {depth, 20})), 0));
  const Comparison comparison(program);
  REQUIRE(split_launches(comparison) == 1);
  CHECK(blocks_at(comparison.plan(), 100)[0] == 0);
  CHECK(blocks_at(comparison.plan(), 40001)[0] > blocks_at(comparison.plan(), 100)[1]);
  for (const int size : {0, 100, 40001}) comparison.agree_at({size}, 2e-5);
  comparison.verify();
}

TEST_CASE("unknown batches or columns may be what leaves a long sum with few results") {
  const bool is_batched = GENERATE(false, true);
  TestProgram program;
  const Dim unknown = program.builder().new_symbol();
  const Dim batches = is_batched ? unknown : 2;
  program.output(matmul(program.input("a", {batches, 21, 9001}),
                        program.input("b", {batches, 9001, is_batched ? 18 : unknown})));
  const Comparison comparison(program);
  REQUIRE(split_launches(comparison) == 1);
  CHECK(blocks_at(comparison.plan(), 3)[0] > 0);
  CHECK(blocks_at(comparison.plan(), 20000)[0] == 0);
  for (const int size : {1, 3}) comparison.agree_at({size}, 2e-5);
  comparison.verify();
}

TEST_CASE("a split at some sizes keeps the prologue, the epilogue and the products side by side") {
  const bool are_linked = GENERATE(false, true);
  TestProgram program;
  const Value x = program.input("x", {program.builder().new_symbol(), 6000});
  const Value first = matmul(x, program.input("first", {6000, 40}));
  const Value second = matmul(x, program.input("second", {6000, are_linked ? 40 : 24}));
  if (are_linked) {
    program.output(maximum(first, 0) * second);
  } else {
    program.output(first + program.input("bias", {40}));
    program.output(second);
  }
  const Value scaled = program.input("y", x.shape()) * program.input("scale", {6000});
  program.output(matmul(scaled, program.input("third", {6000, 32})));
  const Comparison comparison(program);
  CHECK(comparison.kinds() == std::vector<std::string>(4, "matmul"));
  CHECK(split_launches(comparison) == 2);
  for (const int rows : {1, 35}) comparison.agree_at({rows}, 2e-5);
  comparison.verify();
}

TEST_CASE("a library step that becomes a split product is no regression") {
  const bool has_unknown_rows = GENERATE(false, true);
  TestProgram program;
  const Dim rows = has_unknown_rows ? program.builder().new_symbol() : 64;
  program.begin_op("matmul");
  program.output(matmul(program.input("x", {rows, 16384}), program.input("w", {16384, 64})));
  const PlanDiff diff =
      diff_plans(program.compiled({.products = Products::library}).plan, program.compiled().plan);
  REQUIRE(diff.after.nominal_split_traffic > 0);
  CHECK_FALSE(diff.has_more_launches);
  CHECK_FALSE(diff.moves_more_bytes);
}

}  // namespace
}  // namespace graphc::testing
