#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

class Queue;
enum class Library : uint8_t;

using DeviceAddress = uint64_t;

/// A loaded kernel. It lives as long as its device.
enum class DeviceKernel : uint64_t {};

/// A compiled kernel. The views need only outlive the call to Device::load.
struct KernelImage {
  std::string_view name;  ///< The entry's name in the PTX.
  std::string_view arch;  ///< What it was compiled for, such as "sm_90".
  std::string_view ptx;
  std::string_view cubin;  ///< May be empty.
};

/// A pointer or integer argument, in the low `bytes` (4 or 8) of `bits`.
struct DeviceArgument {
  uint64_t bits = 0;
  uint32_t bytes = 8;

  static DeviceArgument pointer(DeviceAddress address) { return {address, 8}; }
  static DeviceArgument int32(int32_t value) { return {static_cast<uint32_t>(value), 4}; }
  static DeviceArgument int64(int64_t value) { return {static_cast<uint64_t>(value), 8}; }
};

struct DeviceLaunch {
  std::array<uint64_t, 3> grid = {1, 1, 1};
  std::array<uint64_t, 3> block = {1, 1, 1};
  std::vector<DeviceArgument> arguments;
  uint32_t dynamic_shared_bytes = 0;
};

/// Something that runs kernels. Calls take effect in order; use one thread at a time, or
/// give each thread a queue.
/// A faulty kernel throws InternalError, at its launch or at a later call. A lack of memory or a
/// failing driver throws MachineError. Destroying the device frees all that it holds.
class Device {
public:
  virtual ~Device() = default;

  /// "emulator", or the card's name.
  virtual std::string name() const = 0;
  /// The card's architecture, such as "sm_90"; none for the emulator, which runs any.
  virtual std::optional<std::string> arch() const = 0;

  /// A 256-byte aligned buffer with nothing in it yet. Zero bytes are allowed.
  virtual DeviceAddress allocate(uint64_t bytes) = 0;
  virtual void free(DeviceAddress buffer) = 0;
  /// Says that `buffer` will now hold a new value of `bytes`, at most its allocated size, so that
  /// the emulator can catch reads of the old contents and accesses past the new end.
  virtual void recycle(DeviceAddress buffer, uint64_t bytes) = 0;

  // The addresses may point into the middle of a buffer. download() waits for earlier launches.
  virtual void upload(DeviceAddress destination, const void* source, uint64_t bytes) = 0;
  virtual void download(void* destination, DeviceAddress source, uint64_t bytes) = 0;
  virtual void copy(DeviceAddress destination, DeviceAddress source, uint64_t bytes) = 0;

  virtual DeviceKernel load(const KernelImage& image) = 0;
  /// An empty grid is an error, as on a GPU.
  virtual void launch(DeviceKernel kernel, const DeviceLaunch& launch) = 0;
  virtual void synchronize() = 0;

  /// Calls `enqueue`, and gives the seconds that its launches and copies took on the card,
  /// measured with events; none on the emulator.
  virtual std::optional<double> time(const std::function<void()>& enqueue) = 0;
  /// The size of the L2 cache, for timing on data that does not fit in it; 0 on the emulator.
  virtual uint64_t cache_bytes() const = 0;

  /// A queue, which must not outlive the device. On a GPU it uses `stream`, or a new one if that is
  /// null. By default it does its work at once, through the calls above.
  virtual std::unique_ptr<Queue> make_queue(void* stream);
  /// Does the part of `load` that does not depend on the entry's name, so that code which the
  /// device cannot take is found before any run.
  virtual void preload(const KernelImage& /*image*/) {}
  /// False for a device that has no libraries. Throws MachineError if it should have this one.
  virtual bool load_library(Library /*library*/) { return false; }

private:
  std::mutex turn_;  ///< For the default queues.
};

}  // namespace graphc
