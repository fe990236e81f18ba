#pragma once

#include <memory>

#include "runtime/device.h"
#include "runtime/library.h"

namespace graphc {

/// A kernel's launch, or a library's call.
struct Command {
  DeviceKernel kernel{};
  /// For a library, only the arguments count: A, B and C, or the image, the filter and the
  /// features, and then the workspace.
  DeviceLaunch launch;
  std::shared_ptr<const LibraryCall> library;
};

/// Commands that are enqueued as one. It keeps the arguments that it was given.
class CommandGraph {
public:
  virtual ~CommandGraph() = default;

  virtual void append(const Command& command) = 0;
  /// Call it once, after the last `append`.
  virtual void finish() = 0;
  /// Changes a command's pointers, for later launches only.
  virtual void update(size_t index, const Command& command) = 0;
  virtual void launch() = 0;
};

/// One thread's line of work on a device. Work takes effect in order, at some time before `wait`
/// returns, so host memory that it uses must last until then. It throws as a Device does.
class Queue {
public:
  virtual ~Queue() = default;

  virtual DeviceAddress allocate(uint64_t bytes) = 0;
  /// Waits for the work that may use the buffer.
  virtual void free(DeviceAddress buffer) noexcept = 0;
  virtual void recycle(DeviceAddress buffer, uint64_t bytes) = 0;
  virtual DeviceKernel load(const KernelImage& image) = 0;

  virtual void upload(DeviceAddress destination, const void* source, uint64_t bytes) = 0;
  virtual void download(void* destination, DeviceAddress source, uint64_t bytes) = 0;
  virtual void copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) = 0;
  virtual void enqueue(const Command& command) = 0;
  virtual void wait() = 0;

  /// Whether the device checks each access against its buffer, as the emulator does.
  virtual bool checks_accesses() const = 0;
  /// Null where the device has no such thing.
  virtual void* stream() const { return nullptr; }
  virtual std::unique_ptr<CommandGraph> make_graph() { return nullptr; }

  // These need Device::load_library first. They throw MachineError if the library refuses.
  virtual std::shared_ptr<const LibraryCall> prepare(const GemmArguments&) { return nullptr; }
  virtual std::shared_ptr<const LibraryCall> prepare(const ConvolutionArguments&) {
    return nullptr;
  }
};

}  // namespace graphc
