#pragma once

#include <cstddef>
#include <cstdint>

namespace graphc::emulator {

/// Zeroed host memory. A large amount costs nothing until it is touched.
class LazyBytes {
public:
  explicit LazyBytes(uint64_t size);
  ~LazyBytes();
  LazyBytes(const LazyBytes&) = delete;
  LazyBytes& operator=(const LazyBytes&) = delete;

  std::byte* data() const { return data_; }
  /// Says that most of it will be touched, so that the system may map it in large pages.
  void expect_dense_use() const;
  /// Zeroes it again, and gives a large amount back to the system.
  void release() const;

private:
  uint64_t size_;
  std::byte* data_;
};

/// One allocation of global memory. Beside each byte lies a stamp, which equals the buffer's
/// generation once the byte is written. So recycling clears nothing, and host threads that write
/// neighbouring bytes need no lock.
class Buffer {
public:
  Buffer(uint64_t address, uint64_t size);

  uint64_t address() const { return address_; }
  uint64_t size() const { return size_; }
  std::byte* data() const { return data_.data(); }

  /// Null when the whole buffer is known to be written.
  std::byte* stamps() const { return wholly_written_ ? nullptr : stamps_.data(); }
  std::byte generation() const { return std::byte{generation_}; }

  void mark_written(uint64_t offset, uint64_t bytes);
  /// How many of the `bytes` from `offset` are written before the first that is not.
  uint64_t written_prefix(uint64_t offset, uint64_t bytes) const;
  /// Gives a range the written state that the same amount of `source` has.
  void copy_marks(uint64_t offset, const Buffer& source, uint64_t source_offset, uint64_t bytes);
  void recycle(uint64_t size);
  void forget();

private:
  uint64_t address_;
  uint64_t capacity_;
  uint64_t size_;
  LazyBytes data_;
  LazyBytes stamps_;
  uint8_t generation_ = 1;
  bool wholly_written_ = false;
};

}  // namespace graphc::emulator
