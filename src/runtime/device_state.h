#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/memory_pool.h"
#include "runtime/model.h"

namespace graphc {

/// The elements of one tensor. They are on the host, on the device or on both.
struct Elements {
  Elements() = default;
  ~Elements() {
    if (pool != nullptr) pool->release(allocation);
  }
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;

  static std::shared_ptr<Elements> of(std::shared_ptr<const Tensor> tensor);
  /// The view's memory must outlive the result.
  static std::shared_ptr<Elements> of(const HostView& view);

  /// Call it before the device writes over them.
  void forget_host_copy() {
    host = nullptr;
    tensor = nullptr;
    borrows_host = false;
  }

  DType dtype = DType::opaque;
  int64_t count = 0;
  uint64_t bytes() const { return static_cast<uint64_t>(count) * dtype_size(dtype); }

  const void* host = nullptr;
  std::shared_ptr<const Tensor> tensor;  ///< What `host` points into, if that is a Tensor.
  bool is_on_host() const { return host != nullptr || tensor != nullptr; }

  DeviceAddress address = 0;
  MemoryPool* pool = nullptr;  ///< Set if the device memory is its own.
  Allocation allocation;

  // The caller's memory, which is lent only for one run.
  bool borrows_host = false;
  bool borrows_device = false;
  bool may_be_overwritten = false;  ///< The caller gave it as an output too.
  bool is_parameter = false;        ///< The context holds it as a parameter's value.
  bool is_lent = false;             ///< The caller knows its address.
};

using SharedElements = std::shared_ptr<Elements>;

/// One context's queue and memory, and the rules for moving values between host and device.
class DeviceState {
public:
  /// A model without a device has only host values, and then this holds nothing.
  DeviceState(const Model& model, void* stream);
  ~DeviceState();
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;

  bool has_device() const { return queue_ != nullptr; }
  Queue& queue() const { return *queue_; }
  MemoryPool& pool() { return *pool_; }
  MemoryCounters memory() const { return pool_ ? pool_->counters() : MemoryCounters(); }

  SharedElements allocate(DType dtype, int64_t count);
  DeviceAddress on_device(Elements& elements);
  /// Waits if they have to come from the device. The tensor's dims mean nothing.
  const Tensor& on_host(Elements& elements);
  /// A copy that borrows nothing of the caller's.
  SharedElements own_copy(Elements& elements);

  void upload(DeviceAddress destination, std::shared_ptr<const Tensor> source);
  void copy_to_device(DeviceAddress destination, const Elements& source);
  /// It is done once `wait` returns.
  void copy_to_host(void* destination, const Elements& source);
  /// Call it before the host reads the caller's memory, which an earlier run may still be filling.
  void finish_host_writes();

  /// The flag of one of the timetable's faults.
  DeviceAddress flag_address(int32_t site) const { return flags_.address + site * flag_spacing; }
  /// Says that work which may set this flag is enqueued.
  void watch_flag(int32_t site, int64_t size);
  bool may_have_faulted() const { return may_have_faulted_; }

  /// Waits for the queue, and leaves any index fault for `wait` to report.
  void drain();
  /// Waits for the queue. Throws InputError for an index fault, and clears the flags.
  void wait();

private:
  static constexpr uint64_t flag_spacing = pointer_alignment;

  void clear_flags();

  const Model& model_;
  std::unique_ptr<Queue> queue_;
  std::optional<MemoryPool> pool_;
  Allocation flags_;
  std::vector<int32_t> flag_words_;
  std::vector<int64_t> fault_sizes_;
  bool may_have_faulted_ = false;
  bool is_writing_host_memory_ = false;
  std::vector<std::shared_ptr<const Tensor>> uploading_;
  uint64_t uploading_bytes_ = 0;
};

}  // namespace graphc
