#include <memory>
#include <mutex>

#include "runtime/queue.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Passes each call straight to a device, which other threads' queues may share.
class DirectQueue final : public Queue {
public:
  DirectQueue(Device& device, std::mutex& turn) : device_(device), turn_(turn) {}

  DeviceAddress allocate(uint64_t bytes) override {
    const std::lock_guard lock(turn_);
    return device_.allocate(bytes);
  }

  void free(DeviceAddress buffer) noexcept override {
    const std::lock_guard lock(turn_);
    try {
      device_.free(buffer);
    } catch (const Error&) {
      // After a kernel's fault every call may fail, and the fault is the error to report.
    }
  }

  void recycle(DeviceAddress buffer, uint64_t bytes) override {
    const std::lock_guard lock(turn_);
    device_.recycle(buffer, bytes);
  }

  DeviceKernel load(const KernelImage& image) override {
    const std::lock_guard lock(turn_);
    return device_.load(image);
  }

  void upload(DeviceAddress destination, const void* source, uint64_t bytes) override {
    const std::lock_guard lock(turn_);
    device_.upload(destination, source, bytes);
  }

  void download(void* destination, DeviceAddress source, uint64_t bytes) override {
    const std::lock_guard lock(turn_);
    device_.download(destination, source, bytes);
  }

  void copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) override {
    const std::lock_guard lock(turn_);
    device_.copy(destination, source, bytes);
  }

  void enqueue(const Command& command) override {
    const std::lock_guard lock(turn_);
    device_.launch(command.kernel, command.launch);
  }

  void wait() override {
    const std::lock_guard lock(turn_);
    device_.synchronize();
  }

  bool checks_accesses() const override { return true; }

private:
  Device& device_;
  std::mutex& turn_;
};

}  // namespace

std::unique_ptr<Queue> Device::make_queue(void* /*stream*/) {
  return std::make_unique<DirectQueue>(*this, turn_);
}

}  // namespace graphc
