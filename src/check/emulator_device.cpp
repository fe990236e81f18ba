#include "check/emulator_device.h"

namespace graphc {

void EmulatorDevice::upload(DeviceAddress destination, const void* source, uint64_t bytes) {
  memory_.write(destination, source, bytes);
}

void EmulatorDevice::download(void* destination, DeviceAddress source, uint64_t bytes) {
  memory_.read(destination, source, bytes);
}

void EmulatorDevice::copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) {
  memory_.copy(destination, source, bytes);
}

DeviceKernel EmulatorDevice::load(const KernelImage& image) {
  kernels_.emplace_back(image.name, image.ptx);
  return static_cast<DeviceKernel>(kernels_.size() - 1);
}

void EmulatorDevice::launch(DeviceKernel kernel, const DeviceLaunch& launch) {
  emulator::Launch emulated{.grid = {launch.grid[0], launch.grid[1], launch.grid[2]},
                            .block = {launch.block[0], launch.block[1], launch.block[2]},
                            .dynamic_shared_bytes = launch.dynamic_shared_bytes};
  for (const DeviceArgument& argument : launch.arguments) {
    emulated.arguments.push_back({argument.bits, argument.bytes});
  }
  counters_ = kernels_.at(static_cast<size_t>(kernel)).run(emulated, memory_, options_);
}

std::optional<double> EmulatorDevice::time(const std::function<void()>& enqueue) {
  enqueue();
  return std::nullopt;
}

std::unique_ptr<Device> make_emulator_device() { return std::make_unique<EmulatorDevice>(); }

}  // namespace graphc
