#pragma once

#include "emulator/kernel.h"
#include "runtime/device.h"

namespace graphc {

/// The emulator as a Device, with the extra controls that profiling needs.
class EmulatorDevice final : public Device {
public:
  std::string name() const override { return "emulator"; }
  std::optional<std::string> arch() const override { return std::nullopt; }

  DeviceAddress allocate(uint64_t bytes) override { return memory_.allocate(bytes); }
  void free(DeviceAddress buffer) override { memory_.free(buffer); }
  void recycle(DeviceAddress buffer, uint64_t bytes) override { memory_.recycle(buffer, bytes); }

  void upload(DeviceAddress destination, const void* source, uint64_t bytes) override;
  void download(void* destination, DeviceAddress source, uint64_t bytes) override;
  void copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) override;

  DeviceKernel load(const KernelImage& image) override;
  void launch(DeviceKernel kernel, const DeviceLaunch& launch) override;
  void synchronize() override {}

  std::optional<double> time(const std::function<void()>& enqueue) override;
  uint64_t cache_bytes() const override { return 0; }

  /// Applies to the launches that follow.
  void set_options(const emulator::RunOptions& options) { options_ = options; }
  /// Of the latest launch.
  const emulator::Counters& counters() const { return counters_; }
  emulator::Memory& memory() { return memory_; }

private:
  emulator::Memory memory_;
  std::vector<emulator::Kernel> kernels_;
  emulator::RunOptions options_;
  emulator::Counters counters_;
};

std::unique_ptr<Device> make_emulator_device();

}  // namespace graphc
