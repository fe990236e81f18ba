#include "emulator/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "support/error.h"
#include "support/text.h"

namespace graphc::emulator {
namespace {

// Below this the heap is quicker, since it reuses pages that are already mapped.
constexpr uint64_t least_mapped_bytes = uint64_t{4} << 20;

void* reserve_zeroed(uint64_t size) {
  if (size < least_mapped_bytes) return std::calloc(std::max<uint64_t>(size, 1), 1);
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

}  // namespace

LazyBytes::LazyBytes(uint64_t size)
    : size_(size), data_(static_cast<std::byte*>(reserve_zeroed(size))) {
  if (data_ == nullptr) {
    throw MachineError("the emulator cannot get {} of memory; use smaller inputs",
                       format_bytes(size));
  }
}

LazyBytes::~LazyBytes() {
  if (size_ < least_mapped_bytes) {
    std::free(data_);
  } else {
    munmap(data_, size_);
  }
}

void LazyBytes::expect_dense_use() const {
  if (size_ >= least_mapped_bytes) madvise(data_, size_, MADV_HUGEPAGE);
}

void LazyBytes::release() const {
  if (size_ < least_mapped_bytes || madvise(data_, size_, MADV_DONTNEED) != 0)
    std::memset(data_, 0, size_);
}

Buffer::Buffer(uint64_t address, uint64_t size)
    : address_(address), capacity_(size), size_(size), data_(size), stamps_(size) {}

void Buffer::mark_written(uint64_t offset, uint64_t bytes) {
  if (bytes == size_) wholly_written_ = true;
  if (!wholly_written_) std::memset(stamps_.data() + offset, generation_, bytes);
}

uint64_t Buffer::written_prefix(uint64_t offset, uint64_t bytes) const {
  if (wholly_written_ || bytes == 0) return bytes;
  const std::byte* first = stamps_.data() + offset;
  // A range that equals itself shifted by one is all alike, and memcmp finds that out quickly.
  if (*first == generation() && std::memcmp(first, first + 1, bytes - 1) == 0) return bytes;
  return std::find_if(first, first + bytes,
                      [&](std::byte stamp) { return stamp != generation(); }) -
         first;
}

void Buffer::copy_marks(uint64_t offset, const Buffer& source, uint64_t source_offset,
                        uint64_t bytes) {
  if (source.written_prefix(source_offset, bytes) == bytes) return mark_written(offset, bytes);
  if (wholly_written_) std::memset(stamps_.data(), generation_, size_);
  wholly_written_ = false;
  const std::byte* first = source.stamps() + source_offset;
  std::transform(first, first + bytes, stamps_.data() + offset, [&](std::byte stamp) {
    return stamp == source.generation() ? generation() : std::byte{0};
  });
}

void Buffer::forget() {
  wholly_written_ = false;
  data_.release();
  stamps_.release();
}

void Buffer::recycle(uint64_t size) {
  if (size > capacity_) {
    throw InternalError("a buffer of {} bytes cannot be reused for {}", capacity_, size);
  }
  size_ = size;
  wholly_written_ = false;
  if (++generation_ == 0) {
    std::memset(stamps_.data(), 0, capacity_);
    generation_ = 1;
  }
}

}  // namespace graphc::emulator
