#pragma once

#include <graphc/runtime.h>

#include <memory>
#include <string>
#include <vector>

#include "cuda/gpu.h"
#include "fake_driver.h"
#include "fake_driver/controls.h"
#include "tensor/tensor.h"
#include "testing/catch.h"
#include "testing/pir_writer.h"

namespace graphc::testing {

using Words = std::vector<std::string>;
using ContextHandle = std::unique_ptr<graphc_context, decltype(&graphc_context_release)>;

/// Throws with the library's message.
void require_ok(graphc_status status);
/// The message of a call that must fail with `expected`.
std::string failure(graphc_status status, graphc_status expected = GRAPHC_BAD_INPUT);

/// It points into `tensor`, which is float32 or int64.
DLTensor on_host(const Tensor& tensor);
/// float32, counting up from `first`.
Tensor counting(std::vector<int64_t> dims, float first = 0);
Tensor sample_tensor(const std::string& path);
bool all_close(const Tensor& actual, const Tensor& expected, double tolerance = 1e-4);

/// A tensor in the stand-in's memory.
class GpuTensor {
public:
  /// It starts `offset` bytes into its buffer.
  GpuTensor(const cuda::Gpu& gpu, Tensor contents, uint64_t offset = 0);
  ~GpuTensor() { gpu_.call_unchecked(gpu_.driver.memory_free, buffer_); }
  GpuTensor(const GpuTensor&) = delete;
  GpuTensor& operator=(const GpuTensor&) = delete;

  Tensor read() const;

  DLTensor view;

private:
  const cuda::Gpu& gpu_;
  Tensor like_;
  DeviceAddress buffer_;
};

graphc_status run(graphc_context* context, const std::vector<DLTensor>& inputs,
                  const std::vector<DLTensor>& outputs = {});
/// A float32 tensor of the context's.
Tensor fetch(graphc_context* context, graphc_role role = GRAPHC_OUTPUT, size_t index = 0);

/// A model on the stand-in driver.
struct Serving {
  Serving() = default;
  ~Serving();
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;

  /// Returns the bundle's folder.
  std::string compile(const std::string& program, const Words& flags = {}) const;
  graphc_status try_load(const std::string& bundle);
  /// Also makes `context`.
  void load(const std::string& bundle);
  /// The program 2 * x / sum(2 * x, axis 0) + x, for x[-1, 4], in several kernels.
  void load_shares();
  ContextHandle new_context(void* stream = nullptr) const;
  int64_t count(graphc_counter counter) const { return graphc_context_counter(context, counter); }

  ScopedVariable cublas{"GRAPHC_CUBLAS", stand_in_path("libcublas.so.13")};
  ScopedVariable cudnn{"GRAPHC_CUDNN", stand_in_path("libcudnn.so.9")};
  ScratchFolder scratch;
  cuda::Gpu gpu{fake_driver_path(), 0};
  graphc_model_options options{.size = sizeof(options)};
  Words notices;
  graphc_model* model = nullptr;
  graphc_context* context = nullptr;
};

/// What the program of load_shares gives.
Tensor shares_of(const Tensor& x);

}  // namespace graphc::testing
