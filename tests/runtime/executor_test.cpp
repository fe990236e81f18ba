#include "runtime/executor.h"

#include "cuda/cuda_device.h"
#include "device/fake_driver.h"
#include "device/fake_driver/controls.h"
#include "programs/programs.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Values = std::vector<double>;

/// Runs `check(executor)` on the unfused plan, on the keys, on the emulated kernels and on the
/// stand-in driver.
void on_each_device(const TestProgram& program, const std::function<void(Executor&)>& check) {
  const Plan compiled = program.compiled().plan;
  const std::unique_ptr<Device> emulator = make_emulator_device();
  Executor on_primitives(program.reference_plan(), nullptr, full_host_code());
  Executor on_keys(compiled, nullptr, full_host_code());
  Executor on_kernels(compiled, emulator.get(), full_host_code());
  for (Executor* executor : {&on_primitives, &on_keys, &on_kernels}) check(*executor);

  const std::unique_ptr<Device> gpu = make_cuda_device(fake_driver_path());
  Executor on_gpu(compiled, gpu.get(), full_host_code());
  // The second time, it replays graphs.
  for (int repeat = 0; repeat < 2; ++repeat) check(on_gpu);
}

Values first_output(Executor& executor, std::vector<Tensor> inputs) {
  executor.set_inputs(std::move(inputs));
  return values_of(executor.run().at(0));
}

/// Eight kernels in a row, of which the last also reads the first's result.
Plan chain_of_kernels() {
  TestProgram program;
  std::vector<Value> values = {program.input("x", {1000})};
  for (int i = 0; i < 8; ++i) {
    program.begin_op("add");
    values.push_back(i < 7 ? values.back() + 1 : values.back() + values[1]);
  }
  program.output(values.back());
  return program.compiled({.producers = false, .recompute = false, .siblings = false}).plan;
}

}  // namespace

TEST_CASE("one executor runs every size, and broadcasts dims that turn out to be 1") {
  TestProgram program;
  const Value x = program.input("x", {program.builder().new_symbol()});
  const Value y = program.input("y", {program.builder().new_symbol()});
  program.begin_op("add");
  program.output(x + y);
  on_each_device(program, [](Executor& executor) {
    CHECK(first_output(executor, {floats({1, 2, 3, 4}), floats({4, 3, 2, 2})}) ==
          Values{5, 5, 5, 6});
    CHECK(first_output(executor, {floats({1}), floats({1, 2, 3})}) == Values{2, 3, 4});
    CHECK(first_output(executor, {floats({1, 2}), floats({5})}) == Values{6, 7});
    CHECK(first_output(executor, {floats({}), floats({5})}).empty());
    CHECK_THROWS_WITH(first_output(executor, {floats({1, 2, 3}), floats({1, 2})}),
                      contains("the sizes do not suit add") &&
                          contains("3 and 2 do not broadcast") &&
                          contains("axis 0 of input 'y', is 2"));
  });
}

TEST_CASE("a misshapen input or parameter is named with both shapes") {
  TestProgram program;
  const Dim rows = program.builder().new_symbol();
  const Value x = program.input("x", {rows});
  program.output(x + program.input("y", {rows}) + program.parameter("bias", {1}));
  Executor executor(program.reference_plan(), nullptr, full_host_code());
  executor.set_parameters({floats({1})});
  CHECK_THROWS_WITH(first_output(executor, {floats({1}), floats({1, 2})}),
                    "input 'y' is float32[2], but the program takes float32[S0], and S0 is 1 by "
                    "axis 0 of input 'x'");
  CHECK_THROWS_WITH(first_output(executor, {tensor_of(DType::i64, {1}, {1}), floats({1})}),
                    "input 'x' is int64[1], but the program takes float32[S0]");
  executor.set_parameters({floats({1, 2})});
  CHECK_THROWS_WITH(first_output(executor, {floats({1}), floats({1})}),
                    "parameter 'bias' is float32[2], but the program takes float32[1]");
}

TEST_CASE("a branch runs one arm, which may read values from outside") {
  TestProgram program;
  Builder& builder = program.builder();
  const Value x = program.input("x", {2});
  const Value doubled = x * 2;
  const Value condition = reduce(Prim::reduce_sum, x, {0}, false) > 0;
  const BlockId if_true = builder.open_block();
  builder.close_block({concat({doubled, x}, 0)});
  const BlockId if_false = builder.open_block();
  builder.close_block({x});
  program.output(builder.step(Prim::branch, {.blocks = {if_true, if_false}}, {condition},
                              {{DType::f32, {std::nullopt}}})[0] +
                 1);
  on_each_device(program, [](Executor& executor) {
    CHECK(first_output(executor, {floats({1, 2})}) == Values{3, 5, 2, 3});
    CHECK(first_output(executor, {floats({1, -2})}) == Values{2, -1});
  });
}

TEST_CASE("a loop's values may grow, and its counter may place a slice") {
  TestProgram program;
  Builder& builder = program.builder();
  const Value table = program.input("table", {4}) * 10;
  const Value count = program.input("count", {}, DType::i64);
  const Value zero = integer_constant(builder, DType::i64, 0);
  const ResultType counter_type = ResultType::of(DType::i64, {});
  const ResultType list_type{DType::f32, {std::nullopt}};
  const std::vector<Value> first = {zero < count, zero, real_constant(builder, DType::f32, 7, {1})};

  const BlockId body = builder.open_block();
  const Value counter = builder.block_argument(counter_type);
  const Value list = builder.block_argument(list_type);
  const Value entry = slice(table, 0, builder.contents(counter)[0], 1);
  builder.close_block({counter + 1 < count, counter + 1, concat({entry, list}, 0)});
  program.output(builder.step(Prim::loop, {.blocks = {body}}, first, {counter_type, list_type})[1]);

  on_each_device(program, [](Executor& executor) {
    const auto run = [&](double times) {
      return first_output(executor, {floats({1, 2, 3, 4}), tensor_of(DType::i64, {}, {times})});
    };
    CHECK(run(0) == Values{7});
    CHECK(run(3) == Values{30, 20, 10, 7});
    CHECK_THROWS_WITH(run(5), contains("the sizes do not suit"));
  });
}

TEST_CASE("each turn of a loop is one graph launch and one wait, and allocates nothing") {
  TestProgram program;
  Builder& builder = program.builder();
  const Value count = program.input("count", {}, DType::i64);
  const Value zero = integer_constant(builder, DType::i64, 0);
  const ResultType counter_type = ResultType::of(DType::i64, {});
  const ResultType sums_type = ResultType::of(DType::f32, {2});
  const std::vector<Value> first = {zero < count, zero, real_constant(builder, DType::f32, 1, {2})};
  const BlockId body = builder.open_block();
  const Value counter = builder.block_argument(counter_type);
  const Value sums = builder.block_argument(sums_type);
  builder.close_block({counter + 1 < count, counter + 1, sums + 2});
  program.output(builder.step(Prim::loop, {.blocks = {body}}, first, {counter_type, sums_type})[1]);

  const std::unique_ptr<Device> gpu = make_cuda_device(fake_driver_path());
  Executor executor(program.compiled().plan, gpu.get(), full_host_code());
  const auto calls_for = [&](double turns, const char* function) {
    const int64_t before = fake_count(function);
    CHECK(first_output(executor, {tensor_of(DType::i64, {}, {turns})}) == Values(2, 1 + 2 * turns));
    return fake_count(function) - before;
  };
  CHECK(calls_for(10, "cuLaunchKernel") > 0);
  CHECK(calls_for(30, "cuMemAlloc") == 0);
  for (const char* function : {"cuGraphLaunch", "cuStreamSynchronize"}) {
    const int64_t for_ten = calls_for(10, function);
    CHECK(calls_for(30, function) == for_ten + 20);
  }
}

TEST_CASE("updates take effect together, between runs") {
  TestProgram program;
  const Value a = program.parameter("a", {1});
  const Value b = program.parameter("b", {1});
  program.output(a);
  program.builder().graph().updates = {{"a", b.id()}, {"b", (a + b).id()}};
  on_each_device(program, [](Executor& executor) {
    executor.set_parameters({floats({1}), floats({1})});
    for (const double fibonacci : {1, 1, 2, 3, 5})
      CHECK(first_output(executor, {}) == Values{fibonacci});
    CHECK(executor.parameters() == std::vector{floats({8}), floats({13})});
  });
}

TEST_CASE("buffers are reused after their last reader, unless that is switched off") {
  Plan plan = chain_of_kernels();
  const std::unique_ptr<Device> emulator = make_emulator_device();
  const auto counters_after_two_runs = [&](bool reuse) {
    plan.reuse_buffers = reuse;
    Executor executor(plan, emulator.get(), full_host_code());
    executor.set_inputs({tensor_of(DType::f32, {1000}, {1})});
    for (int run = 0; run < 2; ++run) CHECK(values_of(executor.run()[0]) == Values(1000, 10));
    return executor.counters();
  };
  const ContextCounters reusing = counters_after_two_runs(true);
  CHECK(reusing.launches == 16);
  CHECK(reusing.kernels_loaded == 2);
  // The input, the output, and three places in the arena.
  CHECK(reusing.memory.allocations == 5);
  CHECK(reusing.memory.peak_bytes == 5 * 4000);
  const ContextCounters wasting = counters_after_two_runs(false);
  CHECK(wasting.memory.reuses == 0);
  CHECK(wasting.memory.peak_bytes == 9 * 4000);
}

TEST_CASE("an instance is prepared once for each set of sizes") {
  TestProgram program;
  program.output(program.input("x", {program.builder().new_symbol()}) + 1);
  const std::unique_ptr<Device> emulator = make_emulator_device();
  Executor executor(program.compiled().plan, emulator.get(), full_host_code());
  for (const size_t size : {3, 3, 5, 3, 5, 8}) {
    CHECK(first_output(executor, {floats(Values(size, 1))}) == Values(size, 2));
  }
  CHECK(executor.counters().runs == 6);
  CHECK(executor.counters().instances == 3);
}

TEST_CASE("an op that cannot be executed is named before anything runs") {
  TestProgram program;
  const Value x = program.input("x", {2});
  // Host code of this name exists, but not for what the lowering refused.
  program.begin_op("conv2d");
  const Call call{.name = "conv2d", .reason = "unsupported", .detail = "odd layout"};
  program.output(
      program.builder().step(Prim::call, call, {x}, {ResultType::of(DType::f32, {2})})[0]);
  CHECK_THROWS_WITH(Executor(program.reference_plan(), nullptr, full_host_code()),
                    contains("cannot execute conv2d (odd layout)"));
}

}  // namespace graphc::testing
