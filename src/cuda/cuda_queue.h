#pragma once

#include <memory>
#include <vector>

#include "cuda/libraries.h"
#include "cuda/modules.h"

namespace graphc::cuda {

/// A stream.
class CudaQueue final : public Queue {
public:
  /// With none given, it makes its own.
  CudaQueue(const Gpu& gpu, Modules& modules, const Libraries& libraries, Stream given);
  ~CudaQueue() override;
  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;

  DeviceAddress allocate(uint64_t bytes) override { return gpu_.allocate(bytes); }
  void free(DeviceAddress buffer) noexcept override;
  void recycle(DeviceAddress /*buffer*/, uint64_t /*bytes*/) override {}
  DeviceKernel load(const KernelImage& image) override { return modules_.function_of(image); }

  void upload(DeviceAddress destination, const void* source, uint64_t bytes) override;
  void download(void* destination, DeviceAddress source, uint64_t bytes) override;
  void copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) override;
  void enqueue(const Command& command) override;
  void wait() override { gpu_.call(gpu_.driver.stream_synchronize, stream_); }

  bool checks_accesses() const override { return false; }
  void* stream() const override { return stream_; }
  std::unique_ptr<CommandGraph> make_graph() override;

  std::shared_ptr<const LibraryCall> prepare(const GemmArguments& gemm) override {
    return libraries_.prepare(gemm);
  }
  std::shared_ptr<const LibraryCall> prepare(const ConvolutionArguments& convolution) override {
    return libraries_.prepare(convolution, stream_);
  }

  /// A graph of what `enqueue` puts on this queue, which does not run meanwhile.
  std::shared_ptr<CUgraphExec_st> record(const std::function<void()>& enqueue);

private:
  class StreamGraph;

  /// Valid until the next call.
  KernelNodeParameters parameters_of(const Command& command);
  std::shared_ptr<CUgraph_st> capture(Stream stream, const std::function<void()>& enqueue);
  /// What a library enqueues for the command.
  std::shared_ptr<CUgraph_st> capture(const Command& command);

  const Gpu& gpu_;
  Modules& modules_;
  LibraryRunner libraries_;
  Stream stream_;
  bool owns_stream_;
  Stream capture_stream_ = nullptr;  ///< The caller's may be one that cannot be captured.
  std::vector<void*> argument_pointers_;
};

}  // namespace graphc::cuda
