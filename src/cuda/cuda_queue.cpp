#include "cuda/cuda_queue.h"

namespace graphc::cuda {

CudaQueue::CudaQueue(const Gpu& gpu, Modules& modules, const Libraries& libraries, Stream given)
    : gpu_(gpu),
      modules_(modules),
      libraries_(gpu, libraries),
      stream_(given),
      owns_stream_(given == nullptr) {
  // Without flags, it is ordered with the default stream, where a caller's own work usually goes.
  if (owns_stream_) gpu_.call(gpu_.driver.stream_create, &stream_, /*flags*/ 0U);
}

CudaQueue::~CudaQueue() {
  gpu_.call_unchecked(gpu_.driver.stream_synchronize, stream_);
  if (capture_stream_ != nullptr) gpu_.call_unchecked(gpu_.driver.stream_destroy, capture_stream_);
  if (owns_stream_) gpu_.call_unchecked(gpu_.driver.stream_destroy, stream_);
}

void CudaQueue::free(DeviceAddress buffer) noexcept {
  gpu_.call_unchecked(gpu_.driver.stream_synchronize, stream_);
  gpu_.call_unchecked(gpu_.driver.memory_free, buffer);
}

void CudaQueue::upload(DeviceAddress destination, const void* source, uint64_t bytes) {
  if (bytes != 0) gpu_.call(gpu_.driver.copy_to_device, destination, source, bytes, stream_);
}

void CudaQueue::download(void* destination, DeviceAddress source, uint64_t bytes) {
  if (bytes != 0) gpu_.call(gpu_.driver.copy_to_host, destination, source, bytes, stream_);
}

void CudaQueue::copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) {
  if (bytes != 0) gpu_.call(gpu_.driver.copy_on_device, destination, source, bytes, stream_);
}

KernelNodeParameters CudaQueue::parameters_of(const Command& command) {
  const KernelNodeParameters kernel =
      kernel_parameters(command.kernel, command.launch, argument_pointers_);
  modules_.allow_shared_memory(kernel.function, kernel.dynamic_shared_bytes);
  return kernel;
}

void CudaQueue::enqueue(const Command& command) {
  if (command.library) return libraries_.enqueue(command, stream_);
  const KernelNodeParameters kernel = parameters_of(command);
  gpu_.call(gpu_.driver.launch_kernel, kernel.function, kernel.grid_x, kernel.grid_y, kernel.grid_z,
            kernel.block_x, kernel.block_y, kernel.block_z, kernel.dynamic_shared_bytes, stream_,
            kernel.arguments, kernel.extra);
}

}  // namespace graphc::cuda
