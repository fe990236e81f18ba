#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "program/tensor.h"
#include "runtime/device/device.h"

namespace graphc {

/// Hands out device memory, and keeps what comes back for later requests.
class BufferPool {
public:
  struct Allocation {
    DeviceAddress address = 0;
    uint64_t capacity = 0;
  };

  struct Counters {
    int64_t allocations = 0;  ///< Calls to the device.
    int64_t reuses = 0;
    uint64_t peak_bytes = 0;  ///< The most that the pool held of the device at once.
  };

  /// Without `reuse`, what comes back is freed.
  BufferPool(Device& device, bool reuse) : device_(device), reuse_(reuse) {}
  ~BufferPool();
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;

  Allocation acquire(uint64_t bytes);
  void release(const Allocation& allocation) noexcept;

  Device& device() const { return device_; }
  const Counters& counters() const { return counters_; }

private:
  void free(const Allocation& allocation) noexcept;

  Device& device_;
  bool reuse_;
  std::multimap<uint64_t, DeviceAddress> idle_;  ///< By capacity.
  uint64_t idle_bytes_ = 0;
  uint64_t held_bytes_ = 0;
  Counters counters_;
};

/// The elements of one value, which never change once written. They are on the host, on the
/// device or on both, and cross over when first needed there.
class Storage {
public:
  explicit Storage(Tensor tensor);
  /// On the device, for a kernel to write.
  Storage(DType dtype, std::vector<int64_t> dims, BufferPool& pool);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  DType dtype() const { return tensor_.dtype; }
  int64_t element_count() const { return tensor_.element_count(); }

  /// Its dims are those of the first view of it.
  const Tensor& on_host();
  DeviceAddress on_device(BufferPool& pool);

private:
  uint64_t byte_count() const;

  Tensor tensor_;
  bool is_on_host_;
  BufferPool* pool_ = nullptr;  ///< Null unless it is on the device.
  BufferPool::Allocation allocation_;
};

/// A storage under one shape.
struct StoredTensor {
  std::shared_ptr<Storage> storage;
  std::vector<int64_t> dims;

  static StoredTensor of(Tensor tensor);
  Tensor to_tensor() const;
};

}  // namespace graphc
