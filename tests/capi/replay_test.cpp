#include <malloc.h>

#include <atomic>
#include <cmath>
#include <map>
#include <thread>

#include "serving.h"

namespace graphc::testing {
namespace {

/// How often the driver's functions are called from its making on.
class Calls {
public:
  int64_t operator[](const char* name) const { return fake_count(name) - before_.at(name); }

private:
  static std::map<std::string, int64_t> now() {
    std::map<std::string, int64_t> counts;
    for (const char* name :
         {"cuGraphLaunch", "cuLaunchKernel", "cuMemAlloc", "cuMemFree", "cuStreamSynchronize",
          "cuGraphInstantiateWithFlags", "cuGraphExecKernelNodeSetParams", "cuMemcpyDtoDAsync"}) {
      counts[name] = fake_count(name);
    }
    return counts;
  }

  std::map<std::string, int64_t> before_ = now();
};

void check_one_graph_launch(const Calls& calls) {
  CHECK(calls["cuGraphLaunch"] == 1);
  for (const char* name : {"cuLaunchKernel", "cuMemAlloc", "cuMemFree", "cuStreamSynchronize",
                           "cuGraphInstantiateWithFlags", "cuMemcpyDtoDAsync"}) {
    CAPTURE(name);
    CHECK(calls[name] == 0);
  }
}

}  // namespace

TEST_CASE_METHOD(Serving,
                 "a repeated call is one graph launch, with the same pointers or new ones") {
  const std::string products = GENERATE("generated", "library");
  load(compile(source_path("samples/resnet"), {"--with-weights", "--products", products}));
  const Tensor image = sample_tensor("resnet/inputs/image.npy");
  const Tensor expected = sample_tensor("resnet/expected/output_0.npy");
  const Tensor blank = Tensor::zeros(DType::f32, expected.dims);
  const GpuTensor zeros(gpu, Tensor::zeros(DType::f32, image.dims)), first(gpu, blank);
  const GpuTensor input(gpu, image), second(gpu, blank);
  for (int warming = 0; warming < 2; ++warming)
    require_ok(run(context, {zeros.view}, {first.view}));

  const Calls same;
  require_ok(run(context, {zeros.view}, {first.view}));
  check_one_graph_launch(same);
  CHECK(same["cuGraphExecKernelNodeSetParams"] == 0);

  // The launches before it have not run yet, and must keep their own pointers.
  const Calls fresh;
  require_ok(run(context, {input.view}, {second.view}));
  check_one_graph_launch(fresh);
  require_ok(graphc_wait(context));
  CHECK(all_close(second.read(), expected));
  CHECK_FALSE(all_close(first.read(), expected));
  CHECK_FALSE(all_close(first.read(), blank));
  CHECK(count(GRAPHC_HOST_STEPS) == 0);
  CHECK(notices.empty());
}

TEST_CASE_METHOD(Serving, "a graph is never replayed for other sizes, or into an old arena") {
  load_shares();
  for (const int64_t rows : {3, 3, 3, 500, 3, 500, 500, 0, 0, 3, 2000, 500, 1}) {
    CAPTURE(rows);
    const Tensor x = counting({rows, 4}, static_cast<float>(count(GRAPHC_RUNS) + 1));
    require_ok(run(context, {on_host(x)}));
    CHECK(all_close(fetch(context), shares_of(x)));
  }
  CHECK(count(GRAPHC_INSTANCES_PREPARED) == 5);
  CHECK(count(GRAPHC_GRAPH_LAUNCHES) >= 7);
}

TEST_CASE_METHOD(Serving, "the arena stays close to what is live, however the sizes came to grow") {
  fake_skip_work(true);
  load_shares();
  const auto arena_for = [&](graphc_context* runner, int64_t rows) {
    const Tensor x = Tensor::zeros(DType::f32, {rows, 4});
    require_ok(run(runner, {on_host(x)}));
    require_ok(graphc_wait(runner));
    return graphc_context_counter(runner, GRAPHC_ARENA_BYTES);
  };
  for (const int64_t rows : {1, 100000, 110000, 170000}) {
    const int64_t needed = arena_for(new_context().get(), rows);
    CHECK(arena_for(context, rows) <= needed + needed / 5);
  }
}

TEST_CASE_METHOD(Serving, "ever-new sizes make no graphs, and leave memory flat") {
  fake_skip_work(true);
  load_shares();
  const GpuTensor largest(gpu, counting({1000, 4}));
  const Calls calls;
  int64_t device_bytes = 0;
  size_t host_bytes = 0;
  for (int round = 0; round < 10; ++round) {
    for (int64_t rows = 1; rows <= 1000; ++rows) {
      int64_t shape[] = {rows, 4};
      DLTensor x = largest.view;
      x.shape = shape;
      require_ok(run(context, {x}));
      require_ok(graphc_wait(context));
    }
    if (round > 1) continue;
    device_bytes = fake_count("bytes");
    host_bytes = mallinfo2().uordblks;
  }
  CHECK(fake_count("bytes") <= device_bytes);
  CHECK(mallinfo2().uordblks <= host_bytes + 65536);
  CHECK(calls["cuGraphInstantiateWithFlags"] == 0);
  CHECK(calls["cuMemAlloc"] < 60);
}

TEST_CASE_METHOD(Serving, "eight threads with their own contexts get their own answers") {
  load_shares();
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      const ContextHandle own = new_context();
      for (int call = 0; call < 12; ++call) {
        const Tensor x =
            counting({1 + (thread + call) % 3 * 40, 4}, static_cast<float>(thread + 1));
        const Tensor result = Tensor::zeros(DType::f32, x.dims);
        const bool is_ok = run(own.get(), {on_host(x)}, {on_host(result)}) == GRAPHC_OK &&
                           graphc_wait(own.get()) == GRAPHC_OK;
        right += is_ok && all_close(result, shares_of(x)) && run(own.get(), {}) == GRAPHC_BAD_INPUT;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == 8 * 12);
}

TEST_CASE_METHOD(Serving, "work goes to the caller's stream, and an output may be the next input") {
  load_shares();
  cuda::Stream stream = nullptr;
  gpu.call(gpu.driver.stream_create, &stream, cuda::stream_non_blocking);
  const ContextHandle own = new_context(stream);
  CHECK(graphc_context_stream(own.get()) == stream);

  Tensor expected = counting({5, 4}, 1);
  const GpuTensor start(gpu, expected);
  DLTensor x = start.view;
  for (int step = 0; step < 5; ++step) {
    require_ok(run(own.get(), {x}));
    require_ok(graphc_get_tensor(own.get(), GRAPHC_OUTPUT, 0, &x));
    expected = shares_of(expected);
  }
  Tensor result = Tensor::zeros(DType::f32, expected.dims);
  gpu.call(gpu.driver.copy_to_host, result.bytes.data(), reinterpret_cast<uintptr_t>(x.data),
           result.bytes.size(), stream);
  gpu.call(gpu.driver.stream_synchronize, stream);
  CHECK(all_close(result, expected));
}

TEST_CASE_METHOD(Serving, "an output on the host may be the next input, with strides too") {
  load_shares();
  const Tensor x = counting({4, 4}, 1), between = counting({4, 4}, 100);
  int64_t strides[] = {1, 4};
  DLTensor transposed = on_host(between);
  transposed.strides = strides;
  require_ok(run(context, {on_host(x)}, {on_host(between)}));
  require_ok(run(context, {transposed}));

  Tensor expected = x;
  for (int64_t i = 0; i < 16; ++i) expected.set_real(i % 4 * 4 + i / 4, shares_of(x).real_at(i));
  CHECK(all_close(fetch(context), shares_of(expected)));
}

TEST_CASE_METHOD(Serving, "training keeps its state on the device, apart for each context") {
  const std::string products = GENERATE("generated", "library");
  load(compile(source_path("samples/cnn_train"), {"--with-weights", "--products", products}));
  const GpuTensor image(gpu, sample_tensor("cnn_train/inputs/image.npy"));
  const GpuTensor label(gpu, sample_tensor("cnn_train/inputs/label.npy"));
  const Tensor losses = sample_tensor("cnn_train/expected/output_0.npy");
  const auto loss_of_step = [&](graphc_context* trainer) {
    require_ok(run(trainer, {image.view, label.view}));
    return fetch(trainer).real_at(0);
  };
  for (int64_t step = 0; step < 4; ++step) {
    CHECK(std::abs(loss_of_step(context) - losses.real_at(step)) < 1e-3);
  }

  const int64_t uploads = fake_count("cuMemcpyHtoDAsync");
  const Calls calls;
  require_ok(run(context, {image.view, label.view}));
  check_one_graph_launch(calls);
  CHECK(fake_count("cuMemcpyHtoDAsync") == uploads);
  CHECK(std::abs(fetch(context).real_at(0) - losses.real_at(4)) < 1e-3);
  CHECK(count(GRAPHC_HOST_STEPS) == 0);
  CHECK(std::abs(loss_of_step(new_context().get()) - losses.real_at(0)) < 1e-3);
}

TEST_CASE_METHOD(Serving, "a missing library is reported once, and the CPU does its work") {
  const ScopedVariable absent("GRAPHC_CUDNN", scratch / "libcudnn.so.9");
  load(compile(source_path("samples/resnet"), {"--with-weights", "--products", "library"}));
  const Tensor image = sample_tensor("resnet/inputs/image.npy");
  for (int repeat = 0; repeat < 2; ++repeat) {
    require_ok(run(context, {on_host(image)}));
    CHECK(all_close(fetch(context), sample_tensor("resnet/expected/output_0.npy")));
  }
  REQUIRE(notices.size() == 1);
  CHECK_THAT(notices[0], contains("convolutions run on the CPU") && contains("GRAPHC_CUDNN"));
  CHECK(count(GRAPHC_HOST_STEPS) > 0);
}

}  // namespace graphc::testing
