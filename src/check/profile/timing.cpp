#include "check/profile/timing.h"

#include <algorithm>
#include <deque>
#include <functional>

namespace graphc {
namespace {

constexpr uint64_t most_copies = 512;
constexpr uint64_t least_launches_per_batch = 10;
constexpr size_t batches = 5;

/// Copies of a buffer, end to end.
class Rotation {
public:
  Rotation(Device& device, uint64_t bytes, uint64_t copies)
      : device_(device),
        stride_((bytes + 255) / 256 * 256),
        copies_(copies),
        start_(device.allocate(total_bytes())) {}
  ~Rotation() { device_.free(start_); }
  Rotation(const Rotation&) = delete;
  Rotation& operator=(const Rotation&) = delete;

  uint64_t total_bytes() const { return stride_ * copies_; }
  DeviceAddress at(uint64_t turn) const { return start_ + turn % copies_ * stride_; }

private:
  Device& device_;
  uint64_t stride_;
  uint64_t copies_;
  DeviceAddress start_;
};

double median_seconds(Device& device, uint64_t copies,
                      const std::function<void(uint64_t turn)>& enqueue) {
  const uint64_t per_batch = std::max(copies, least_launches_per_batch);
  uint64_t turn = 0;
  enqueue(turn++);  // The first launch also loads the kernel.
  std::vector<double> seconds;
  while (seconds.size() < batches) {
    const std::optional<double> batch = device.time([&] {
      for (uint64_t i = 0; i < per_batch; ++i) enqueue(turn++);
    });
    seconds.push_back(batch.value_or(0) / static_cast<double>(per_batch));
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds[batches / 2];
}

double time_rotating(Launcher& launcher, const DistinctLaunch& launch, uint64_t copies,
                     uint64_t seed) {
  std::deque<Rotation> operands;
  for (const DistinctLaunch::Operand& operand : launch.operands) {
    const Rotation& rotation = operands.emplace_back(launcher.device(), operand.bytes(), copies);
    if (!operand.is_input) continue;
    fill_operand(launcher.device(), rotation.at(0), rotation.total_bytes(), operand, ++seed);
  }
  return median_seconds(launcher.device(), copies, [&](uint64_t turn) {
    std::vector<DeviceAddress> pointers;
    pointers.reserve(operands.size());
    for (const Rotation& operand : operands) pointers.push_back(operand.at(turn));
    launcher.launch(launch.step->group, *launch.variant, launch.key_symbols, pointers);
  });
}

double time_copy(Device& device, uint64_t bytes, uint64_t copies) {
  const Rotation source(device, bytes, copies);
  const Rotation destination(device, bytes, copies);
  fill_operand(device, source.at(0), source.total_bytes(), {DType::f32}, 0);
  return median_seconds(device, copies, [&](uint64_t turn) {
    device.copy(destination.at(turn), source.at(turn), bytes);
  });
}

uint64_t copies_for(const Device& device, const DistinctLaunch& launch) {
  return std::min(2 * device.cache_bytes() / std::max<uint64_t>(launch.bytes(), 1) + 1,
                  most_copies);
}

}  // namespace

double time_kernel(Launcher& launcher, const DistinctLaunch& launch, uint64_t seed) {
  return time_rotating(launcher, launch, copies_for(launcher.device(), launch), seed);
}

LaunchTime time_launch(Launcher& launcher, const DistinctLaunch& launch, uint64_t seed) {
  Device& device = launcher.device();
  const uint64_t copies = copies_for(device, launch);
  const double seconds = time_kernel(launcher, launch, seed);
  return {seconds, time_copy(device, std::max<uint64_t>(launch.moved_bytes / 2, 1), copies),
          copies * launch.bytes() > device.cache_bytes()};
}

}  // namespace graphc
