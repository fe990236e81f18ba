#include "graph/indexing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernel_checks.h"
#include "support/error.h"

using namespace graphc;
using namespace graphc::testing;

namespace {

/// With many ties, both zeros and a few NaNs.
std::vector<double> jumbled(int64_t count) {
  std::vector<double> values;
  for (int64_t i = 0; i < count; ++i) {
    const auto number = static_cast<double>(i * 7919 % 1013 - 500);
    values.push_back(i % 97 == 5 ? NAN : i % 11 == 3 ? std::copysign(0.0, number) : number);
  }
  return values;
}

std::vector<double> stable_order(const std::vector<double>& values, int64_t length, int64_t count,
                                 bool descending) {
  std::vector<double> all;
  for (auto row = values.begin(); row != values.end(); row += length) {
    std::vector<int64_t> order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
      if (descending) std::swap(a, b);
      return row[a] < row[b] || (std::isnan(row[b]) && !std::isnan(row[a]));
    });
    all.insert(all.end(), order.begin(), order.begin() + count);
  }
  return all;
}

const auto is_sort = [](const auto& group) { return group.kernels[0].kind == "sort"; };

}  // namespace

TEST_CASE("a sort is stable at every kind of static length") {
  const auto [length, count] = GENERATE(table<int64_t, int64_t>(
      {{2, 2}, {8, 2}, {100, 100}, {1500, 7}, {4096, 4096}, {9000, 9000}, {20000, 50}}));
  const DType dtype = length == 100 ? DType::f64 : DType::f32;
  const bool descending = count < length;
  TestProgram program;
  program.output(sorted_positions(program.input("x", {3, length}, dtype), count, descending));
  const std::vector<double> values = jumbled(3 * length);
  CHECK(Runner(program)({tensor_of(dtype, {3, length}, values)}) ==
        stable_order(values, length, count, descending));
}

TEST_CASE("a row too long for one merge is sorted in rounds, with no block that reads it all") {
  constexpr int64_t length = 33001;
  constexpr int64_t count = 30000;
  TestProgram program;
  program.output(
      sorted_positions(program.input("x", {program.builder().new_symbol(), length}), count, true));
  Runner run(program);
  CHECK(std::ranges::count_if(run.plan().groups, is_sort) == 1);
  const std::vector<double> values = jumbled(2 * length);
  CHECK(run({tensor_of(DType::f32, {2, length}, values)}) ==
        stable_order(values, length, count, true));
}

TEST_CASE("a top-k of a long row takes any k when it runs") {
  constexpr int64_t length = 9001;
  TestProgram program;
  const Value x = program.input("x", {2, length});
  const Value sizer = program.input("sizer", {program.builder().new_symbol()});
  program.output(sorted_positions(x, sizer.dim(0), true));
  Runner run(program);
  const std::vector<double> values = jumbled(2 * length);
  for (const int64_t count : {0, 1, 50, 300, 513, 1025, 5000, 9001}) {
    CAPTURE(count);
    CHECK(run({tensor_of(DType::f32, {2, length}, values), Tensor::zeros(DType::f32, {count})}) ==
          stable_order(values, length, count, true));
  }
}

TEST_CASE("a top-k of a row of unknown length first keeps the best of each run") {
  const int64_t count = GENERATE(5, 100);
  TestProgram program;
  program.output(
      sorted_positions(program.input("x", {2, program.builder().new_symbol()}), count, true));
  Runner run(program);
  CHECK(std::ranges::count_if(run.plan().groups, is_sort) == (count == 5 ? 2 : 3));
  for (const int64_t length : {count, int64_t{333}, int64_t{4096}, int64_t{8200}}) {
    const std::vector<double> values = jumbled(2 * length);
    CHECK(run({tensor_of(DType::f32, {2, length}, values)}) ==
          stable_order(values, length, count, true));
  }
}

TEST_CASE("one sort kernel takes every length") {
  TestProgram program;
  const Dim unknown = program.builder().new_symbol();
  program.output(sorted_positions(program.input("x", {2, unknown}), unknown, false));
  Runner run(program);
  CHECK(run.plan().groups[0].kernels[0].kind == "sort");
  for (const int64_t length : {1, 2, 3, 33, 700, 4096, 4097, 8200}) {
    const std::vector<double> values = jumbled(2 * length);
    CHECK(run({tensor_of(DType::f32, {2, length}, values)}) ==
          stable_order(values, length, length, false));
  }
}

TEST_CASE("a scatter takes in repeated indices in their order") {
  TestProgram program;
  const Dim count = program.builder().new_symbol();
  const Value indices = checked_index(program.input("indices", {1, count}, DType::i64), 3);
  const Value zeros = real_constant(program.builder(), DType::f32, 0, {1, 3, 1});
  program.output(ScatterTargets(indices, 3)
                     .scatter(Prim::scatter_sum, zeros, program.input("items", {1, count, 1})));
  // In float32, 1e8 + 1 is 1e8.
  CHECK(Runner(program)({tensor_of(DType::i64, {1, 6}, {2, 0, 2, 2, 0, 2}),
                         tensor_of(DType::f32, {1, 6, 1}, {1e8, 4, 1, -1e8, 5, 2})}) ==
        std::vector<double>{9, 0, 2});
}

TEST_CASE("every scatter's kernels agree with the reference") {
  const Prim prim = GENERATE(Prim::scatter_sum, Prim::scatter_max, Prim::scatter_last);
  const int64_t count = prim == Prim::scatter_max ? 1 : 20;
  TestProgram program;
  const Dim width = prim == Prim::scatter_sum ? program.builder().new_symbol() : Dim(8);
  const ScatterTargets targets(checked_index(program.input("indices", {1, count}, DType::i32), 9),
                               9);
  const Value initial = program.input("initial", {2, 9, width});
  program.output(targets.scatter(prim, initial, program.input("items", {2, count, width})));
  CHECK(verified_kind(program) == "scatter");
}

TEST_CASE("an index out of range fails the run, whatever kernel meets it") {
  const std::string kind = GENERATE("elementwise", "row_reduction", "matmul");
  TestProgram program;
  const Value ids = program.input("ids", {4, 1}, DType::i64);
  const Value table = program.input("table", {37, 16});
  program.begin_op("embedding");
  Value rows = gather(table, {checked_index(ids, 37), 1}, {4, 16});
  program.begin_op("next");
  if (kind == "row_reduction") rows = softmax_of(rows);
  if (kind == "matmul") rows = matmul(slice(table, 0, 0, 4), slice(table, 0, 4, 16)) + rows;
  program.output(rows);
  CHECK(verified_kind(program) == kind);

  const auto inputs_with = [](double id) {
    return std::vector{tensor_of(DType::i64, {4, 1}, {0, 36, id, 5}),
                       tensor_of(DType::f32, {37, 16}, {1})};
  };
  EmulatorDevice device;
  Executor compiled(program.compiled().plan, &device, full_host_code());
  Executor unfused(program.reference_plan(), nullptr, full_host_code());
  for (Executor* executor : {&compiled, &unfused}) {
    for (const double id : {37, -1}) {
      executor->set_inputs(inputs_with(id));
      CHECK_THROWS_WITH(executor->run(), contains("embedding") && contains("37"));
    }
    executor->set_inputs(inputs_with(36));
    CHECK_NOTHROW(executor->run());
  }
}

TEST_CASE("a small write into a large input has a variant that works in place") {
  const bool by_index = GENERATE(false, true);
  TestProgram program;
  const Value cache = program.input("cache", {2, 64, 32});
  const Value row = program.input("row", {2, 1, 32});
  const Value at = program.input("at", {1, 1}, DType::i64);
  program.output(
      by_index ? ScatterTargets(checked_index(at, 64), 64).scatter(Prim::scatter_last, cache, row)
               : insert(cache, row, {0, program.builder().contents(at)[0], 0}, {1, 1, 1}));
  verified_kind(program);
  const Plan plan = program.compiled().plan;
  REQUIRE(plan.groups.back().kernels[0].in_place_variants.size() == 1);
  CHECK(plan.groups.back().kernels[0].in_place_variants[0].blocks == (by_index ? 4 : 1));
}

TEST_CASE("a gather counts the rows that it reads") {
  TestProgram program;
  const Value table = program.parameter("table", {1000, 16});
  program.output(gather(table, {program.input("ids", {3, 1}, DType::i64), 1}, {3, 16}));
  CHECK(program.planned().plan.steps.back().bytes == Dim(3 * 8 + 2 * 3 * 16 * 4));
}
