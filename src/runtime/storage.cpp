#include "runtime/storage.h"

#include <algorithm>
#include <utility>

#include "program/limits.h"
#include "support/error.h"

namespace graphc {

BufferPool::~BufferPool() {
  for (const auto& [capacity, address] : idle_) free({address, capacity});
}

BufferPool::Allocation BufferPool::acquire(uint64_t bytes) {
  // A much larger buffer is better kept for a value that needs it.
  if (const auto fit = idle_.lower_bound(bytes); fit != idle_.end() && fit->first / 4 <= bytes) {
    const Allocation allocation{fit->second, fit->first};
    idle_.erase(fit);
    idle_bytes_ -= allocation.capacity;
    device_.recycle(allocation.address, bytes);
    ++counters_.reuses;
    return allocation;
  }
  // A loop whose values grow would otherwise leave a trail of buffers that fit nothing.
  while (!idle_.empty() && idle_.begin()->first < bytes &&
         idle_bytes_ > 8 * (held_bytes_ - idle_bytes_ + bytes)) {
    idle_bytes_ -= idle_.begin()->first;
    free({idle_.begin()->second, idle_.begin()->first});
    idle_.erase(idle_.begin());
  }
  const Allocation allocation{device_.allocate(bytes), bytes};
  ++counters_.allocations;
  held_bytes_ += bytes;
  counters_.peak_bytes = std::max(counters_.peak_bytes, held_bytes_);
  return allocation;
}

void BufferPool::release(const Allocation& allocation) noexcept {
  if (!reuse_) return free(allocation);
  idle_.emplace(allocation.capacity, allocation.address);
  idle_bytes_ += allocation.capacity;
}

void BufferPool::free(const Allocation& allocation) noexcept {
  held_bytes_ -= allocation.capacity;
  try {
    device_.free(allocation.address);
  } catch (const Error&) {
    // After a kernel's fault every call to a GPU fails, and the fault is the error to report.
  }
}

Storage::Storage(Tensor tensor) : tensor_(std::move(tensor)), is_on_host_(true) {}

Storage::Storage(DType dtype, std::vector<int64_t> dims, BufferPool& pool)
    : tensor_{dtype, std::move(dims), {}}, is_on_host_(false), pool_(&pool) {
  check_shape_limits(tensor_.dims);
  allocation_ = pool.acquire(byte_count());
}

Storage::~Storage() {
  if (pool_ != nullptr) pool_->release(allocation_);
}

uint64_t Storage::byte_count() const {
  return static_cast<uint64_t>(element_count()) * dtype_size(dtype());
}

const Tensor& Storage::on_host() {
  if (!is_on_host_) {
    tensor_.bytes.resize(byte_count());
    if (!tensor_.bytes.empty()) {
      pool_->device().download(tensor_.bytes.data(), allocation_.address, byte_count());
    }
    is_on_host_ = true;
  }
  return tensor_;
}

DeviceAddress Storage::on_device(BufferPool& pool) {
  if (pool_ == nullptr) {
    allocation_ = pool.acquire(byte_count());
    pool_ = &pool;
    if (!tensor_.bytes.empty()) {
      pool.device().upload(allocation_.address, tensor_.bytes.data(), byte_count());
    }
  }
  return allocation_.address;
}

StoredTensor StoredTensor::of(Tensor tensor) {
  std::vector<int64_t> dims = tensor.dims;
  return {std::make_shared<Storage>(std::move(tensor)), std::move(dims)};
}

Tensor StoredTensor::to_tensor() const {
  Tensor tensor = storage->on_host();
  tensor.dims = dims;
  return tensor;
}

}  // namespace graphc
