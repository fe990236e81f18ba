#include "cuda/gpu.h"

#include <algorithm>
#include <array>
#include <limits>

#include "support/error.h"
#include "support/text.h"

namespace graphc::cuda {
namespace {

unsigned launch_size(uint64_t size) {
  ensure(size <= std::numeric_limits<unsigned>::max(), "a launch size fits in 32 bits");
  return static_cast<unsigned>(size);
}

}  // namespace

// If either call fails, so does the one that the scope is for.
Gpu::Scope::Scope(const Gpu& gpu) noexcept : gpu_(gpu) {
  gpu.driver.context_get_current.function(&previous_);
  if (previous_ != gpu.context_) gpu.driver.context_set_current.function(gpu.context_);
}

Gpu::Scope::~Scope() {
  if (previous_ != gpu_.context_) gpu_.driver.context_set_current.function(previous_);
}

Gpu::Gpu(const std::string& driver_library, int ordinal) : driver(driver_library) {
  Result result = driver.init.function(0);
  if (result == Result::success) result = driver.device_get.function(&device_, ordinal);
  if (result != Result::success) {
    throw MachineError(
        "no GPU{}: the NVIDIA driver answers {}. Check nvidia-smi and CUDA_VISIBLE_DEVICES. "
        "`graphc run --device emulator` needs no GPU",
        ordinal == 0 ? "" : fmt::format(" number {}", ordinal), driver.describe(result));
  }
  capability_ =
      attribute(Attribute::capability_major) * 10 + attribute(Attribute::capability_minor);
  driver.checked(driver.primary_context_retain, &context_, device_);
}

Gpu::~Gpu() { driver.primary_context_release.function(device_); }

std::string Gpu::name() const {
  std::array<char, 256> name{};
  driver.checked(driver.device_get_name, name.data(), static_cast<int>(name.size() - 1), device_);
  return name.data();
}

int Gpu::attribute(Attribute which) const {
  int value = 0;
  driver.checked(driver.device_get_attribute, &value, which, device_);
  return value;
}

DeviceAddress Gpu::allocate(uint64_t bytes) const {
  const Scope scope(*this);
  Pointer buffer = 0;
  const Result result = driver.memory_allocate.function(&buffer, std::max<uint64_t>(bytes, 1));
  if (result == Result::out_of_memory) {
    throw MachineError(
        "the GPU is out of memory: it has no room for {} more. Use smaller inputs, or free the "
        "GPU's memory",
        format_bytes(bytes));
  }
  driver.check(result, driver.memory_allocate.symbol);
  return buffer;
}

KernelNodeParameters kernel_parameters(DeviceKernel kernel, const DeviceLaunch& launch,
                                       std::vector<void*>& pointers) {
  // The host is little-endian, so a 32-bit argument starts where its 64 bits do.
  pointers.resize(launch.arguments.size());
  for (size_t i = 0; i < pointers.size(); ++i) {
    pointers[i] = const_cast<uint64_t*>(&launch.arguments[i].bits);
  }
  return {static_cast<Function>(as_pointer(static_cast<uint64_t>(kernel))),
          launch_size(launch.grid[0]),
          launch_size(launch.grid[1]),
          launch_size(launch.grid[2]),
          launch_size(launch.block[0]),
          launch_size(launch.block[1]),
          launch_size(launch.block[2]),
          launch.dynamic_shared_bytes,
          pointers.data()};
}

}  // namespace graphc::cuda
