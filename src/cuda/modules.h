#pragma once

#include <map>
#include <mutex>

#include "cuda/gpu.h"
#include "support/digest.h"

namespace graphc::cuda {

/// The code that is loaded on one GPU. Any thread may use it.
class Modules {
public:
  explicit Modules(const Gpu& gpu) : gpu_(gpu) {}
  ~Modules();
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;

  /// Loads an image once, whichever of its entries are asked for.
  Module module_of(const KernelImage& image);
  DeviceKernel function_of(const KernelImage& image);
  /// A function must be told before it gets more than 48 KiB of shared memory in all.
  void allow_shared_memory(Function function, unsigned dynamic_bytes);

private:
  Module load(const KernelImage& image) const;

  const Gpu& gpu_;
  std::mutex mutex_;
  std::map<Digest, Module> modules_;
  std::map<Function, unsigned> dynamic_limits_;
};

}  // namespace graphc::cuda
