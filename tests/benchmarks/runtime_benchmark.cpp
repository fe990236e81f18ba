// What the runtime itself costs for a bundle, in CPU time, on a driver that does nothing.
//
// Usage: runtime_benchmark BUNDLE [GROWING_AXIS]
// Unknown dims are 1, but those on GROWING_AXIS grow by one with each call, as a KV cache does.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "capi/embedding.h"
#include "cuda/cuda_device.h"
#include "cuda/gpu.h"
#include "host/host_ops.h"
#include "plan/bundle.h"

using namespace graphc;

namespace {

constexpr int calls = 2000;

double microseconds_of(const std::function<void()>& work) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
  };
  const double start = now();
  work();
  return now() - start;
}

void check(graphc_status status) {
  if (status != GRAPHC_OK) throw std::runtime_error(graphc_last_error());
}

std::shared_ptr<std::vector<Tensor>> zero_weights(const Plan& plan) {
  auto weights = std::make_shared<std::vector<Tensor>>();
  for (const NamedView& named : plan.parameters) {
    weights->push_back(Tensor::zeros(plan.buffers[named.view.buffer].dtype,
                                     Bindings().evaluate(named.view.shape)));
  }
  return weights;
}

/// The most bytes that are live at once among the results of a straight plan's steps, with every
/// free symbol at 1. The plan's outputs and the results of setup steps are not among them.
int64_t peak_of_live_bytes(const Plan& plan) {
  Bindings sizes;
  for (const NamedView& input : plan.inputs) {
    for (const Dim& dim : input.view.shape) {
      if (const auto symbol = dim.as_symbol()) sizes.bind(*symbol, 1);
    }
  }
  std::map<BufferId, size_t> last_read;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    for (const Constraint& constraint : plan.steps[i].constraints) satisfy(constraint, sizes);
    for (const View& input : plan.steps[i].inputs) last_read[input.buffer] = i;
  }
  for (const NamedView& output : plan.outputs) last_read.erase(output.view.buffer);
  std::vector<int64_t> live(plan.steps.size() + 1);
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    for (const BufferId output : plan.steps[i].outputs) {
      if (plan.steps[i].is_setup || !last_read.contains(output)) continue;
      const Buffer& buffer = plan.buffers[output];
      const int64_t bytes = sizes.evaluate(element_count(buffer.shape)) * dtype_size(buffer.dtype);
      for (size_t step = i; step <= last_read[output]; ++step) live[step] += bytes;
    }
  }
  return std::ranges::max(live);
}

/// Inputs at made-up addresses, which the idle driver never follows.
class Inputs {
public:
  explicit Inputs(const graphc_model* model)
      : tensors_(graphc_model_count(model, GRAPHC_INPUT)), declared_(tensors_.size()) {
    for (size_t i = 0; i < tensors_.size(); ++i) {
      check(graphc_model_describe(model, GRAPHC_INPUT, i, nullptr, &tensors_[i]));
      declared_[i].assign(tensors_[i].shape, tensors_[i].shape + tensors_[i].ndim);
      pointers_.push_back(&tensors_[i]);
    }
    dims_ = declared_;
  }

  void run(graphc_context* context, uint64_t place, int growing_axis = -1, int64_t extent = 1) {
    for (size_t i = 0; i < tensors_.size(); ++i) {
      for (int axis = 0; axis < tensors_[i].ndim; ++axis) {
        if (declared_[i][axis] < 0) dims_[i][axis] = axis == growing_axis ? extent : 1;
      }
      tensors_[i].shape = dims_[i].data();
      tensors_[i].device = {kDLCUDA, 0};
      tensors_[i].data = cuda::as_pointer(((i + 1) << 50) + place * 256);
    }
    check(graphc_run(context, pointers_.data(), pointers_.size(), nullptr, 0));
    check(graphc_wait(context));
  }

private:
  std::vector<DLTensor> tensors_;
  std::vector<std::vector<int64_t>> declared_, dims_;
  std::vector<const DLTensor*> pointers_;
};

void measure(const std::string& bundle, int growing_axis) {
  const Plan plan = read_bundle(bundle);
  const auto weights = zero_weights(plan);
  graphc_model* model = nullptr;
  graphc_context* context = nullptr;
  const double load = microseconds_of([&] {
    model = capi::make_model(read_bundle(bundle), weights, nullptr,
                             {make_cuda_device(IDLE_DRIVER), builtin_host_code()});
    check(graphc_context_create(model, nullptr, &context));
  });
  fmt::print("load, weights aside  {:8.1f} ms\n", load / 1e3);

  Inputs inputs(model);
  fmt::print("first call           {:8.1f} us\n", microseconds_of([&] { inputs.run(context, 0); }));
  inputs.run(context, 0);
  const auto count = [&](graphc_counter counter) {
    return graphc_context_counter(context, counter);
  };
  fmt::print("arena                {:8} bytes, for a peak of {} live\n", count(GRAPHC_ARENA_BYTES),
             peak_of_live_bytes(plan));

  const auto report = [&](const char* name, const std::function<void(int)>& call) {
    const int64_t graphs = count(GRAPHC_GRAPH_LAUNCHES);
    const int64_t allocations = count(GRAPHC_DEVICE_ALLOCATIONS);
    const double total = microseconds_of([&] {
      for (int i = 1; i <= calls; ++i) call(i);
    });
    fmt::print("{:20} {:8.1f} us a call; {} graph launches and {} allocations in {} calls\n", name,
               total / calls, count(GRAPHC_GRAPH_LAUNCHES) - graphs,
               count(GRAPHC_DEVICE_ALLOCATIONS) - allocations, calls);
  };
  report("same pointers", [&](int) { inputs.run(context, 0); });
  report("fresh pointers", [&](int i) { inputs.run(context, i); });
  if (growing_axis >= 0) {
    report("growing", [&](int i) { inputs.run(context, i, growing_axis, i + 1); });
  }
  graphc_context_release(context);
  graphc_model_release(model);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: runtime_benchmark BUNDLE [GROWING_AXIS]");
  measure(argv[1], argc > 2 ? std::atoi(argv[2]) : -1);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
