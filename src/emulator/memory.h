#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace graphc::emulator {

class Buffer;

/// The emulated GPU's global memory. It remembers which bytes have been written.
/// Large buffers are mapped lazily: only the pages that are touched cost anything.
/// Misuse throws InternalError; running out of memory throws MachineError.
class Memory {
public:
  Memory();
  ~Memory();

  /// A 256-byte aligned address, far from every other buffer. Zero bytes are allowed.
  uint64_t allocate(uint64_t bytes);
  void free(uint64_t address);

  /// Makes the buffer at `address` as good as a new one of `bytes`, at most its allocated size.
  void recycle(uint64_t address, uint64_t bytes);
  /// Makes the buffer at `address` unwritten, and frees the host memory that its contents took.
  void forget(uint64_t address);

  void write(uint64_t address, const void* source, uint64_t bytes);
  /// Throws if any of the bytes is unwritten.
  void read(void* destination, uint64_t address, uint64_t bytes) const;
  /// Unwritten bytes stay unwritten in the copy.
  void copy(uint64_t destination, uint64_t source, uint64_t bytes);

  /// Lets kernels read the whole buffer at `address` without its pages being touched first.
  /// Bytes that nothing wrote are unspecified, and zero in a buffer fresh from allocate().
  void assume_written(uint64_t address);

  /// Hears of each thread's access before it is checked or made, on the host thread that makes it.
  /// So it may write an input just before that is read.
  using Observer = std::function<void(uint64_t address, uint32_t bytes, bool is_store)>;
  void set_observer(Observer observer) { observer_ = std::move(observer); }
  const Observer& observer() const { return observer_; }

  /// The buffer whose address range surrounds `address`, or null.
  Buffer* find(uint64_t address) const;

private:
  Buffer& holder(uint64_t address, uint64_t bytes) const;
  Buffer& starting_at(uint64_t address) const;

  std::vector<std::unique_ptr<Buffer>> slots_;
  std::deque<size_t> vacant_slots_;
  Observer observer_;
};

}  // namespace graphc::emulator
