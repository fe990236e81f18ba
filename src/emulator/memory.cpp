#include "emulator/memory.h"

#include <cstring>

#include "emulator/addresses.h"
#include "emulator/buffer.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc::emulator {
namespace {

// A freed buffer's addresses stay invalid for this many more frees, to expose stale pointers.
constexpr size_t quarantined_slots = 4096;

}  // namespace

// The first window stays empty, so that a null pointer belongs to no buffer.
Memory::Memory() : slots_(1) {}

Memory::~Memory() = default;

uint64_t Memory::allocate(uint64_t bytes) {
  const bool reuse = vacant_slots_.size() > quarantined_slots;
  const size_t slot = reuse ? vacant_slots_.front() : slots_.size();
  if (bytes > window_size / 2 || slot >= buffer_windows) {
    throw MachineError("the emulator cannot hold a buffer of {}; use smaller inputs",
                       format_bytes(bytes));
  }
  auto buffer = std::make_unique<Buffer>(slot * window_size + window_size / 2, bytes);
  if (reuse) {
    vacant_slots_.pop_front();
  } else {
    slots_.emplace_back();
  }
  slots_[slot] = std::move(buffer);
  return slots_[slot]->address();
}

void Memory::free(uint64_t address) {
  const size_t slot = starting_at(address).address() / window_size;
  slots_[slot].reset();
  vacant_slots_.push_back(slot);
}

void Memory::recycle(uint64_t address, uint64_t bytes) { starting_at(address).recycle(bytes); }

void Memory::forget(uint64_t address) { starting_at(address).forget(); }

void Memory::write(uint64_t address, const void* source, uint64_t bytes) {
  if (bytes == 0) return;
  Buffer& buffer = holder(address, bytes);
  const uint64_t offset = address - buffer.address();
  std::memcpy(buffer.data() + offset, source, bytes);
  buffer.mark_written(offset, bytes);
}

void Memory::read(void* destination, uint64_t address, uint64_t bytes) const {
  if (bytes == 0) return;
  const Buffer& buffer = holder(address, bytes);
  const uint64_t offset = address - buffer.address();
  if (const uint64_t written = buffer.written_prefix(offset, bytes); written < bytes) {
    throw InternalError("a download reads byte {} of a buffer of {} bytes, which nothing wrote",
                        offset + written, buffer.size());
  }
  std::memcpy(destination, buffer.data() + offset, bytes);
}

void Memory::copy(uint64_t destination, uint64_t source, uint64_t bytes) {
  if (bytes == 0) return;
  const Buffer& from = holder(source, bytes);
  Buffer& to = holder(destination, bytes);
  ensure(destination >= source + bytes || source >= destination + bytes,
         "the two ranges of a device copy do not overlap");
  const uint64_t from_offset = source - from.address();
  const uint64_t to_offset = destination - to.address();
  std::memcpy(to.data() + to_offset, from.data() + from_offset, bytes);
  to.copy_marks(to_offset, from, from_offset, bytes);
}

void Memory::assume_written(uint64_t address) {
  Buffer& buffer = starting_at(address);
  buffer.mark_written(0, buffer.size());
}

Buffer* Memory::find(uint64_t address) const {
  const uint64_t slot = address / window_size;
  return slot < slots_.size() ? slots_[slot].get() : nullptr;
}

Buffer& Memory::holder(uint64_t address, uint64_t bytes) const {
  Buffer* buffer = find(address);
  if (buffer == nullptr) throw InternalError("device address {:#x} is in no buffer", address);
  const uint64_t offset = address - buffer->address();
  if (offset > buffer->size() || bytes > buffer->size() - offset) {
    throw InternalError("a copy of {} bytes at offset {} overruns a buffer of {} bytes", bytes,
                        static_cast<int64_t>(offset), buffer->size());
  }
  return *buffer;
}

Buffer& Memory::starting_at(uint64_t address) const {
  Buffer* buffer = find(address);
  if (buffer == nullptr || buffer->address() != address) {
    throw InternalError("no buffer starts at device address {:#x}", address);
  }
  return *buffer;
}

}  // namespace graphc::emulator
