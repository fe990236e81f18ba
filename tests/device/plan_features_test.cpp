// Setup steps, index faults and writing in place, on plans with kernels written by hand.
#include <cstring>

#include "check/emulator_device.h"
#include "codegen/nvrtc.h"
#include "cuda/cuda_device.h"
#include "cuda/gpu.h"
#include "fake_driver.h"
#include "fake_driver/controls.h"
#include "host/host_ops.h"
#include "plan/plan_json.h"
#include "plan/validate_plan.h"
#include "runtime/executor.h"
#include "testing/catch.h"

namespace graphc {
namespace {

using testing::contains;
using Numbers = std::vector<int32_t>;

// Each runs as one block of four threads. `put` in place adds 100 rather than 1, to be told apart.
constexpr const char* source = R"(
  #define KERNEL extern "C" __global__ void
  KERNEL twice(const int* x, int* out) { out[threadIdx.x] = 2 * x[threadIdx.x]; }
  KERNEL pick(const int* table, const int* at, int* out, int* flag) {
    const int i = at[threadIdx.x];
    if (i < 0 || i >= 4) *flag = 1;
    out[threadIdx.x] = i < 0 || i >= 4 ? 0 : table[i];
  }
  KERNEL put(const int* x, int* out) { out[threadIdx.x] = x[threadIdx.x] + (threadIdx.x == 0); }
  KERNEL put_in_place(const int* x, int* out) { if (threadIdx.x == 0) out[0] = x[0] + 100; }
)";

Tensor tensor_of(const Numbers& numbers) {
  Tensor tensor = Tensor::zeros(DType::i32, {4});
  std::memcpy(tensor.bytes.data(), numbers.data(), tensor.bytes.size());
  return tensor;
}

Numbers numbers_of(const Tensor& tensor) {
  return {tensor.data<int32_t>(), tensor.data<int32_t>() + 4};
}

class HandPlan {
public:
  View input(const std::string& name) {
    return plan.inputs.emplace_back(NamedView{name, fresh()}).view;
  }
  View parameter(const std::string& name) {
    return plan.parameters.emplace_back(NamedView{name, fresh()}).view;
  }
  void output(const View& view) { plan.outputs.push_back({"out", view}); }

  View launch(const std::string& function, const std::vector<View>& inputs) {
    const View result = fresh();
    Step step{.inputs = inputs, .outputs = {result.buffer}};
    step.ops = {static_cast<int32_t>(plan.ops.size())};
    step.group = static_cast<int32_t>(plan.groups.size());
    plan.ops.push_back({function});
    const Variant variant{.function = function, .blocks = 1, .threads = {4, 1}};
    CompiledKernel kernel{.variants = {variant}, .ptx = code_.ptx};
    if (function == "put") {
      kernel.in_place_variants.push_back(variant);
      kernel.in_place_variants[0].function = "put_in_place";
      kernel.in_place_variants[0].in_place = {{0, 0}};
    }
    if (function == "pick") {
      step.outputs.push_back(fresh(1).buffer);
      step.faults = {{.output = 1, .size = 4}};
    }
    plan.groups.push_back({{"by hand\n", digest_of("by hand\n")}, 1, {kernel}});
    plan.steps.push_back(step);
    return result;
  }

  Executor& executor() {
    // The fields must survive the bundle's format.
    Plan read = parse_plan(plan_to_json(plan));
    for (PlanGroup& group : read.groups) group.kernels[0].ptx = code_.ptx;
    return executor_.emplace(std::move(read), device.get(), builtin_host_code());
  }

  Numbers run(const Numbers& input) {
    executor_->set_inputs({tensor_of(input)});
    return numbers_of(executor_->run().at(0));
  }

  Plan plan{.architectures = {"sm_80"}};
  std::unique_ptr<Device> device = make_emulator_device();

private:
  View fresh(int count = 4) {
    plan.buffers.push_back({DType::i32, {count}});
    return {static_cast<BufferId>(plan.buffers.size() - 1), {count}};
  }

  Nvrtc::Output code_ = Nvrtc().compile(source, "sm_80");
  std::optional<Executor> executor_;
};

}  // namespace

TEST_CASE_METHOD(HandPlan, "setup steps run once, and what only they read is freed") {
  device = make_cuda_device(fake_driver_path());
  const View x = input("x");
  const View folded = launch("twice", {launch("twice", {parameter("w")})});
  plan.steps[0].is_setup = plan.steps[1].is_setup = true;
  output(launch("pick", {folded, x}));
  Executor& runner = executor();
  runner.set_parameters({tensor_of({1, 2, 3, 4})});
  for (int repeat = 0; repeat < 3; ++repeat) CHECK(run({3, 2, 1, 0}) == Numbers{16, 12, 8, 4});
  CHECK(runner.counters().launches == 3);
  CHECK(fake_count("bytes") - static_cast<int64_t>(runner.counters().memory.held_bytes) == 16);
  CHECK(numbers_of(runner.parameters()[0]) == Numbers{1, 2, 3, 4});

  plan.steps[2].is_setup = true;
  CHECK_THROWS_WITH(validate_plan(plan), contains("reads what changes between runs"));
}

TEST_CASE_METHOD(HandPlan, "an index fault names its op, and leaves the parameters as they were") {
  if (GENERATE(false, true)) device = make_cuda_device(fake_driver_path());
  const View x = input("x");
  const View next = launch("put", {parameter("table")});
  output(launch("pick", {next, x}));
  plan.updates = {{"table", next}};
  Executor& runner = executor();
  runner.set_parameters({tensor_of({10, 20, 30, 40})});
  for (const int first : {11, 12, 13}) {
    CHECK(run({0, 1, 2, 3}) == Numbers{first, 20, 30, 40});
    CHECK_THROWS_WITH(run({0, 1, 4, 3}), "pick: an index is out of range for a table of size 4");
    CHECK(numbers_of(runner.parameters()[0]) == Numbers{first, 20, 30, 40});
  }
}

TEST_CASE_METHOD(HandPlan, "a fault is read with the caller's wait, also after later runs") {
  device = make_cuda_device(fake_driver_path());
  const View x = input("x");
  output(launch("pick", {x, x}));
  const Model model(std::make_shared<Plan>(plan), {}, device.get(), builtin_host_code());
  Context context(model);
  Numbers good = {1, 2, 3, 0}, bad = {1, 2, 3, -1};
  const int64_t dims[] = {4};
  const int64_t waits = fake_count("cuStreamSynchronize");
  for (Numbers* numbers : {&good, &bad, &good}) {
    context.run({{{DType::i32, dims, numbers->data()}}}, {}, 0);
  }
  CHECK_THROWS_WITH(context.wait(), contains("out of range"));
  CHECK(fake_count("cuStreamSynchronize") == waits + 1);
  CHECK_THROWS_AS(context.output(0), InputError);
  context.run({{{DType::i32, dims, good.data()}}}, {}, 0);
  CHECK(numbers_of(context.to_tensor(context.output(0))) == Numbers{2, 3, 0, 1});
}

TEST_CASE_METHOD(HandPlan, "a fault that a copy on the host finds undoes its run too") {
  device = make_cuda_device(fake_driver_path());
  const View x = input("x");
  plan.updates = {{"table", launch("pick", {parameter("table"), x})}};
  output(parameter("on the host alone"));
  const auto weights = std::make_shared<std::vector<Tensor>>(2, tensor_of({10, 20, 30, 40}));
  const Model model(std::make_shared<Plan>(plan), weights_of(weights), device.get(),
                    builtin_host_code());
  Context context(model);
  Numbers bad = {3, 2, 1, 4}, result(4);
  const int64_t dims[] = {4};
  context.run({{{DType::i32, dims, bad.data()}}}, {}, 0);
  if (GENERATE(false, true)) {
    CHECK_THROWS_WITH(context.to_tensor(context.output(0)), contains("out of range"));
  } else {
    CHECK_THROWS_WITH(context.copy_out(context.output(0), {DType::i32, dims, result.data()}, "it"),
                      contains("out of range"));
  }
  CHECK_THROWS_AS(context.output(0), InputError);
  CHECK(numbers_of(context.to_tensor(context.parameter(0))) == Numbers{10, 20, 30, 40});
}

TEST_CASE_METHOD(HandPlan, "a kernel writes in place only over a dead value") {
  if (GENERATE(false, true)) device = make_cuda_device(fake_driver_path());
  const View doubled = launch("twice", {input("x")});
  SECTION("temporaries") {
    output(launch("twice", {launch("put", {launch("put", {doubled})})}));
    executor();
    for (int repeat = 0; repeat < 3; ++repeat) CHECK(run({1, 2, 3, 4}) == Numbers{404, 8, 12, 16});
  }
  SECTION("a temporary that becomes an output") {
    output(launch("put", {doubled}));
    executor();
    CHECK(run({1, 2, 3, 4}) == Numbers{102, 4, 6, 8});
  }
  SECTION("a value that is still needed") {
    output(launch("put", {doubled}));
    output(doubled);
    executor();
    CHECK(run({1, 2, 3, 4}) == Numbers{3, 4, 6, 8});
  }
  SECTION("a parameter, when nothing can fail") {
    const View next = launch("put", {parameter("count")});
    output(next);
    plan.updates = {{"count", next}};
    executor().set_parameters({tensor_of({0, 5, 6, 7})});
    for (const int count : {100, 200, 300}) CHECK(run({0, 0, 0, 0}) == Numbers{count, 5, 6, 7});
  }
}

TEST_CASE_METHOD(HandPlan, "the caller's input is written in place only if it is also the output") {
  device = make_cuda_device(fake_driver_path());
  const View next = launch("put", {input("cache")});
  output(next);
  if (GENERATE(false, true)) plan.updates = {{"cache", next}};
  const Model model(std::make_shared<Plan>(plan), {}, device.get(), builtin_host_code());
  Context context(model);
  const DeviceAddress memory = device->allocate(32);
  const int64_t dims[] = {4};
  const auto after_run = [&](uint64_t output_offset) {
    Numbers numbers = {1, 2, 3, 4, 5, 6, 7, 8};
    device->upload(memory, numbers.data(), 32);
    const TensorRef from{DType::i32, dims, cuda::as_pointer(memory), true};
    const TensorRef to{DType::i32, dims, cuda::as_pointer(memory + output_offset), true};
    context.run({&from, 1}, {{to}}, 0);
    context.wait();
    device->download(numbers.data(), memory, 32);
    return numbers;
  };
  for (int repeat = 0; repeat < 3; ++repeat) {
    const int64_t copies = fake_count("cuMemcpyDtoDAsync");
    CHECK(after_run(0) == Numbers{101, 2, 3, 4, 5, 6, 7, 8});
    CHECK(after_run(16) == Numbers{1, 2, 3, 4, 2, 2, 3, 4});
    CHECK(fake_count("cuMemcpyDtoDAsync") == copies);
    CHECK(after_run(8) == Numbers{1, 2, 2, 2, 3, 4, 7, 8});
  }
}

}  // namespace graphc
