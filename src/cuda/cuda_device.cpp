#include "cuda/cuda_device.h"

#include <array>
#include <unordered_set>

#include "cuda/cuda_queue.h"
#include "support/error.h"

namespace graphc {
namespace {

/// The calls of Device itself go to one stream of its own.
class CudaDevice final : public Device {
public:
  CudaDevice(const std::string& driver_library, int ordinal)
      : gpu_(driver_library, ordinal),
        modules_(gpu_),
        libraries_(gpu_),
        queue_(gpu_, modules_, libraries_, nullptr) {}

  ~CudaDevice() override {
    for (const DeviceAddress buffer : buffers_) queue_.free(buffer);
    for (const cuda::Event event : events_) {
      if (event != nullptr) gpu_.call_unchecked(gpu_.driver.event_destroy, event);
    }
  }

  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  std::string name() const override { return gpu_.name(); }
  std::optional<std::string> arch() const override {
    return fmt::format("sm_{}", gpu_.capability());
  }
  uint64_t cache_bytes() const override { return gpu_.attribute(cuda::Attribute::l2_cache_size); }

  DeviceAddress allocate(uint64_t bytes) override {
    return *buffers_.insert(queue_.allocate(bytes)).first;
  }

  void free(DeviceAddress buffer) override {
    ensure(buffers_.erase(buffer) == 1, "only an allocated buffer is freed");
    queue_.free(buffer);
  }

  void recycle(DeviceAddress, uint64_t) override {}

  void upload(DeviceAddress destination, const void* source, uint64_t bytes) override {
    queue_.upload(destination, source, bytes);
    queue_.wait();
  }

  void download(void* destination, DeviceAddress source, uint64_t bytes) override {
    queue_.download(destination, source, bytes);
    queue_.wait();
  }

  void copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) override {
    queue_.copy(destination, source, bytes);
  }

  void preload(const KernelImage& image) override { modules_.module_of(image); }
  DeviceKernel load(const KernelImage& image) override { return queue_.load(image); }
  void launch(DeviceKernel kernel, const DeviceLaunch& launch) override {
    queue_.enqueue({kernel, launch});
  }
  void synchronize() override { queue_.wait(); }

  std::optional<double> time(const std::function<void()>& enqueue) override {
    const cuda::Driver& driver = gpu_.driver;
    for (cuda::Event& event : events_) {
      if (event == nullptr) gpu_.call(driver.event_create, &event, /*flags*/ 0U);
    }
    const auto [start, end] = events_;
    const auto stream = static_cast<cuda::Stream>(queue_.stream());
    // Launched one by one, short kernels would show only how fast the host enqueues them. A graph's
    // first launch also uploads it.
    const auto graph = queue_.record(enqueue);
    gpu_.call(driver.exec_launch, graph.get(), stream);
    gpu_.call(driver.event_record, start, stream);
    gpu_.call(driver.exec_launch, graph.get(), stream);
    gpu_.call(driver.event_record, end, stream);
    gpu_.call(driver.event_synchronize, end);
    float milliseconds = 0;
    gpu_.call(driver.event_elapsed_time, &milliseconds, start, end);
    return milliseconds / 1e3;
  }

  std::unique_ptr<Queue> make_queue(void* stream) override {
    return std::make_unique<cuda::CudaQueue>(gpu_, modules_, libraries_,
                                             static_cast<cuda::Stream>(stream));
  }

  bool load_library(Library library) override {
    libraries_.load(library);
    return true;
  }

private:
  cuda::Gpu gpu_;
  cuda::Modules modules_;
  cuda::Libraries libraries_;
  cuda::CudaQueue queue_;
  std::unordered_set<DeviceAddress> buffers_;
  std::array<cuda::Event, 2> events_{};
};

}  // namespace

std::unique_ptr<Device> make_cuda_device(const std::string& driver_library, int gpu) {
  return std::make_unique<CudaDevice>(driver_library, gpu);
}

std::unique_ptr<Device> make_cuda_device(int gpu) {
  return make_cuda_device(cuda::system_driver, gpu);
}

std::unique_ptr<Device> try_make_cuda_device() {
  try {
    return make_cuda_device();
  } catch (const MachineError&) {
    return nullptr;
  }
}

}  // namespace graphc
