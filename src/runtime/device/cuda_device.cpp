#include "runtime/device/cuda_device.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <unordered_set>

#include "runtime/device/cuda_driver.h"
#include "support/error.h"

namespace graphc {
namespace {

using cuda::Result;

/// 90 for "sm_90".
int capability_of(std::string_view arch) {
  arch.remove_prefix(std::min(arch.size(), arch.find_first_of("0123456789")));
  int capability = 0;
  std::from_chars(arch.data(), arch.data() + arch.size(), capability);
  return capability;
}

unsigned launch_size(uint64_t size) {
  ensure(size <= std::numeric_limits<unsigned>::max(), "a launch size fits in 32 bits");
  return static_cast<unsigned>(size);
}

/// Everything goes to the default stream of the GPU's primary context.
class CudaDevice final : public Device {
public:
  explicit CudaDevice(const std::string& driver_library) : driver_(driver_library) {
    Result result = driver_.init.function(0);
    if (result == Result::success) result = driver_.device_get.function(&gpu_, 0);
    if (result != Result::success) {
      throw MachineError(
          "no GPU: the NVIDIA driver answers {}. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or "
          "run with --device emulator",
          driver_.describe(result));
    }
    capability_ = attribute(cuda::Attribute::capability_major) * 10 +
                  attribute(cuda::Attribute::capability_minor);
    driver_.checked(driver_.primary_context_retain, &context_, gpu_);
  }

  // Failures are ignored: after a kernel has faulted, every call fails.
  ~CudaDevice() override {
    driver_.context_set_current.function(context_);
    driver_.context_synchronize.function();
    for (const cuda::Event event : events_) {
      if (event != nullptr) driver_.event_destroy.function(event);
    }
    for (const DeviceAddress buffer : buffers_) driver_.memory_free.function(buffer);
    for (const cuda::Module module : modules_) driver_.module_unload.function(module);
    driver_.primary_context_release.function(gpu_);
  }

  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  std::string name() const override {
    std::array<char, 256> name{};
    driver_.checked(driver_.device_get_name, name.data(), static_cast<int>(name.size() - 1), gpu_);
    return name.data();
  }

  std::optional<std::string> arch() const override { return fmt::format("sm_{}", capability_); }

  uint64_t cache_bytes() const override { return attribute(cuda::Attribute::l2_cache_size); }

  DeviceAddress allocate(uint64_t bytes) override {
    cuda::Pointer buffer = 0;
    call(driver_.memory_allocate, &buffer, std::max<uint64_t>(bytes, 1));
    buffers_.insert(buffer);
    return buffer;
  }

  void free(DeviceAddress buffer) override {
    ensure(buffers_.erase(buffer) == 1, "only an allocated buffer is freed");
    // This runs in destructors, so it must not report a kernel's fault. A later call will.
    driver_.context_set_current.function(context_);
    driver_.memory_free.function(buffer);
  }

  void recycle(DeviceAddress, uint64_t) override {}

  void upload(DeviceAddress destination, const void* source, uint64_t bytes) override {
    if (bytes != 0) call(driver_.copy_to_device, destination, source, bytes);
  }

  void download(void* destination, DeviceAddress source, uint64_t bytes) override {
    if (bytes != 0) call(driver_.copy_to_host, destination, source, bytes);
  }

  void copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) override {
    if (bytes != 0) call(driver_.copy_on_device, destination, source, bytes);
  }

  DeviceKernel load(const KernelImage& image) override {
    const int compiled_for = capability_of(image.arch);
    if (compiled_for > capability_) {
      throw MachineError("the kernels are compiled for {}, which {} cannot run. Use --arch sm_{}",
                         image.arch, name(), capability_);
    }
    // A cubin runs within its own generation. For any other, the driver compiles the PTX.
    const bool cubin_fits = !image.cubin.empty() && compiled_for / 10 == capability_ / 10;
    Result result = cubin_fits ? load_module(image.cubin, image.name) : Result::no_binary_for_gpu;
    if (result == Result::no_binary_for_gpu || result == Result::invalid_image) {
      result = load_module(image.ptx, image.name);
    }
    driver_.check(result, fmt::format("loading kernel {}", image.name).c_str());
    return static_cast<DeviceKernel>(functions_.size() - 1);
  }

  void launch(DeviceKernel kernel, const DeviceLaunch& launch) override {
    // The host is little-endian, so a 32-bit argument starts where its 64 bits do.
    std::vector<void*> arguments;
    arguments.reserve(launch.arguments.size());
    for (const DeviceArgument& argument : launch.arguments) {
      arguments.push_back(const_cast<uint64_t*>(&argument.bits));
    }
    const auto& grid = launch.grid;
    const auto& block = launch.block;
    call(driver_.launch_kernel, functions_.at(static_cast<size_t>(kernel)), launch_size(grid[0]),
         launch_size(grid[1]), launch_size(grid[2]), launch_size(block[0]), launch_size(block[1]),
         launch_size(block[2]), /*dynamic shared bytes*/ 0U, default_stream, arguments.data(),
         /*extra*/ nullptr);
  }

  void synchronize() override { call(driver_.context_synchronize); }

  std::optional<double> time(const std::function<void()>& enqueue) override {
    for (cuda::Event& event : events_) {
      if (event == nullptr) call(driver_.event_create, &event, /*flags*/ 0U);
    }
    const auto [start, end] = events_;
    call(driver_.event_record, start, default_stream);
    enqueue();
    call(driver_.event_record, end, default_stream);
    call(driver_.event_synchronize, end);
    float milliseconds = 0;
    call(driver_.event_elapsed_time, &milliseconds, start, end);
    return milliseconds / 1e3;
  }

private:
  static constexpr cuda::Stream default_stream = nullptr;

  /// The current context belongs to a thread, and successive calls may come from different ones.
  template <typename Call, typename... Arguments>
  void call(const Call& function, Arguments... arguments) const {
    driver_.checked(driver_.context_set_current, context_);
    driver_.checked(function, arguments...);
  }

  int attribute(cuda::Attribute which) const {
    int value = 0;
    driver_.checked(driver_.device_get_attribute, &value, which, gpu_);
    return value;
  }

  Result load_module(std::string_view image, std::string_view entry) {
    driver_.checked(driver_.context_set_current, context_);
    // The copy ends PTX with a zero and aligns a cubin.
    const std::string bytes(image);
    cuda::Module module = nullptr;
    Result result = driver_.module_load.function(&module, bytes.c_str());
    if (result != Result::success) return result;
    modules_.push_back(module);
    cuda::Function function = nullptr;
    result = driver_.module_get_function.function(&function, module, std::string(entry).c_str());
    if (result == Result::success) functions_.push_back(function);
    return result;
  }

  cuda::Driver driver_;
  int gpu_ = 0;
  int capability_ = 0;
  cuda::Context context_ = nullptr;
  std::unordered_set<DeviceAddress> buffers_;
  std::vector<cuda::Module> modules_;
  std::vector<cuda::Function> functions_;
  std::array<cuda::Event, 2> events_{};
};

}  // namespace

std::unique_ptr<Device> make_cuda_device(const std::string& driver_library) {
  return std::make_unique<CudaDevice>(driver_library);
}

std::unique_ptr<Device> make_cuda_device() { return make_cuda_device(cuda::system_driver); }

std::unique_ptr<Device> try_make_cuda_device() {
  try {
    return make_cuda_device();
  } catch (const MachineError&) {
    return nullptr;
  }
}

}  // namespace graphc
