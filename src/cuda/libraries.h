#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "cuda/cublas.h"
#include "cuda/cudnn.h"
#include "cuda/gpu.h"
#include "runtime/queue.h"

namespace graphc::cuda {

/// cuBLAS and cuDNN for one GPU, each loaded only when a plan needs it.
class Libraries {
public:
  explicit Libraries(const Gpu& gpu) : gpu_(gpu) {}

  /// Throws MachineError unless a version of it is there and starts on this GPU.
  void load(Library library);
  const Cublas& cublas() const { return cublas_.value(); }
  const dnn::Api& cudnn() const { return cudnn_.value(); }

private:
  const Gpu& gpu_;
  std::mutex mutex_;
  std::optional<Cublas> cublas_;
  std::optional<dnn::Api> cudnn_;
};

/// One queue's handles and plans.
class LibraryRunner {
public:
  LibraryRunner(const Gpu& gpu, const Libraries& libraries) : gpu_(gpu), libraries_(libraries) {}
  ~LibraryRunner();
  LibraryRunner(const LibraryRunner&) = delete;
  LibraryRunner& operator=(const LibraryRunner&) = delete;

  std::shared_ptr<const LibraryCall> prepare(const GemmArguments& gemm);
  /// It may wait for `stream`, to let go of old plans.
  std::shared_ptr<const LibraryCall> prepare(const ConvolutionArguments& convolution,
                                             Stream stream);
  void enqueue(const Command& command, Stream stream);

private:
  const Gpu& gpu_;
  const Libraries& libraries_;
  std::optional<CublasHandle> cublas_;
  dnn::Handle cudnn_ = nullptr;
  std::map<ConvolutionArguments, std::shared_ptr<const dnn::ConvolutionPlan>> plans_;
  size_t plans_at_last_sweep_ = 0;
};

}  // namespace graphc::cuda
