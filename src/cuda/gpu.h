#pragma once

#include <string>
#include <vector>

#include "cuda/cuda_driver.h"
#include "runtime/device.h"

namespace graphc::cuda {

/// One GPU's primary context, which graphc shares with whatever else the process runs.
class Gpu {
public:
  /// Makes the context current on this thread, and then puts back what was, even if that is none:
  /// CUDA's runtime takes a thread's context as its choice of GPU.
  class Scope {
  public:
    explicit Scope(const Gpu& gpu) noexcept;
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

  private:
    const Gpu& gpu_;
    Context previous_ = nullptr;
  };

  /// Throws MachineError, saying how to mend it, where the GPU does not answer.
  Gpu(const std::string& driver_library, int ordinal);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  std::string name() const;
  int attribute(Attribute which) const;
  int capability() const { return capability_; }

  /// Makes a call in the context, as Driver::checked does.
  template <typename Function, typename... Arguments>
  void call(const Function& function, Arguments... arguments) const {
    const Scope scope(*this);
    driver.checked(function, arguments...);
  }
  /// For tidying up. After a kernel's fault every call fails, and the fault is what to report.
  template <typename Function, typename... Arguments>
  void call_unchecked(const Function& function, Arguments... arguments) const noexcept {
    const Scope scope(*this);
    function.function(arguments...);
  }

  DeviceAddress allocate(uint64_t bytes) const;

  const Driver driver;

private:
  int device_ = 0;
  int capability_ = 0;
  Context context_ = nullptr;
};

/// A launch as the driver takes it. The result points into `launch` and `pointers`.
KernelNodeParameters kernel_parameters(DeviceKernel kernel, const DeviceLaunch& launch,
                                       std::vector<void*>& pointers);

/// CUDA's functions take a device address as a pointer.
inline void* as_pointer(uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace graphc::cuda
