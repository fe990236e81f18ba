#include "emulator/execute/global_memory.h"

#include <algorithm>

#include "emulator/buffer.h"
#include "emulator/execute/warp_state.h"
#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

Place place_in(const Buffer& buffer, uint64_t offset) {
  return {"global", {}, buffer.size(), offset};
}

template <uint32_t Bytes>
bool is_written(const std::byte* stamps, std::byte generation) {
  using Word = std::conditional_t<
      Bytes >= 8, uint64_t,
      std::conditional_t<Bytes == 4, uint32_t, std::conditional_t<Bytes == 2, uint16_t, uint8_t>>>;
  const auto expected = static_cast<Word>(0x0101010101010101U * static_cast<uint64_t>(generation));
  Word differences = 0;
  for (uint32_t at = 0; at < Bytes; at += sizeof(Word)) {
    Word word;
    std::memcpy(&word, stamps + at, sizeof word);
    differences |= word ^ expected;
  }
  return differences == 0;
}

/// Moves `Bytes` that are known to be in bounds. Returns false if it would read unwritten ones.
template <uint32_t Bytes>
bool move(bool is_store, std::byte* data, const Buffer& buffer, uint64_t offset) {
  std::byte* stamps = buffer.stamps();
  if (is_store) {
    std::memcpy(buffer.data() + offset, data, Bytes);
    if (stamps != nullptr)
      std::memset(stamps + offset, static_cast<int>(buffer.generation()), Bytes);
    return true;
  }
  std::memcpy(data, buffer.data() + offset, Bytes);
  return stamps == nullptr || is_written<Bytes>(stamps + offset, buffer.generation());
}

/// Kept apart so that the size is no constant: the compiler's own long copies are slow to start.
[[gnu::noinline]] bool move_adjacent(const Request& request, const Buffer& buffer,
                                     uint64_t offset) {
  const size_t bytes = size_t{request.bytes} * warp_size;
  if (buffer.size() - offset < bytes) return false;
  if (!request.is_store()) {
    std::memcpy(request.data, buffer.data() + offset, bytes);
    return buffer.written_prefix(offset, bytes) == bytes;
  }
  std::memcpy(buffer.data() + offset, request.data, bytes);
  if (std::byte* stamps = buffer.stamps()) std::fill_n(stamps + offset, bytes, buffer.generation());
  return true;
}

/// The usual requests: a full warp on adjacent elements, or all reading the same one.
/// Returns false for any other, and leaves the reporting of faults to the general path.
template <uint32_t Bytes>
bool transfer_at_once(const Request& request, const Memory& memory) {
  const Buffer* buffer = request.lanes == all_lanes ? memory.find(request.addresses[0]) : nullptr;
  if (buffer == nullptr) return false;
  const uint64_t offset = request.addresses[0] - buffer->address();
  if (!fits(offset, Bytes, buffer->size())) return false;

  if (request.has_stride<Bytes>()) return move_adjacent(request, *buffer, offset);
  if (request.is_store() || !request.has_stride<0>()) return false;
  if (!move<Bytes>(false, request.data, *buffer, offset)) return false;
  request.broadcast_first_lane<Bytes>();
  return true;
}

/// Lanes that are scattered over one buffer. Returns false, as transfer_at_once() does, for a
/// fault.
template <uint32_t Bytes, bool IsStore>
bool transfer_within_buffer(const Request& request, const Memory& memory) {
  const Buffer* buffer = memory.find(request.addresses[first_lane(request.lanes)]);
  if (buffer == nullptr || buffer->size() < Bytes) return false;
  const uint64_t base = buffer->address();
  const uint64_t last = buffer->size() - Bytes;
  const std::byte generation = buffer->generation();
  std::byte* const data = buffer->data();
  std::byte* const stamps = buffer->stamps();
  std::byte* const registers = request.data;
  const uint64_t* const addresses = request.addresses;
  for (LaneMask lanes = request.lanes; lanes != 0; lanes &= lanes - 1) {
    const size_t lane = first_lane(lanes);
    const uint64_t offset = addresses[lane] - base;
    if (offset > last || offset % Bytes != 0) return false;
    if constexpr (IsStore) {
      std::memcpy(data + offset, registers + Bytes * lane, Bytes);
      if (stamps != nullptr) std::memset(stamps + offset, static_cast<int>(generation), Bytes);
    } else {
      std::memcpy(registers + Bytes * lane, data + offset, Bytes);
      if (stamps != nullptr && !is_written<Bytes>(stamps + offset, generation)) return false;
    }
  }
  return true;
}

void read_constant(const Request& request, int lane, const Code& code) {
  if (window_of(request.addresses[lane]) != constant_window) {
    report_wild_address(request, lane, "global");
  }
  const VariableAccess at = locate(code.constants, "global", request, lane, constant_window);
  if (request.is_store()) {
    throw Violation("writing to module variable {} is not supported", at.variable.name)
        .in_lane(lane);
  }
  std::memcpy(request.data + size_t{request.bytes} * lane, &code.constant_data[at.in_segment()],
              request.bytes);
}

template <uint32_t Bytes>
void transfer_by_lane(const Request& request, const Memory& memory, const Code& code) {
  const bool is_store = request.is_store();
  const Buffer* buffer = nullptr;
  for_each_lane(request.lanes, [&](int lane) {
    const uint64_t address = request.addresses[lane];
    if (buffer == nullptr || window_of(address) != window_of(buffer->address())) {
      buffer = memory.find(address);
      if (buffer == nullptr) return read_constant(request, lane, code);
    }
    const uint64_t offset = address - buffer->address();
    if (!fits(offset, Bytes, buffer->size())) {
      report_bad_offset(request, lane, place_in(*buffer, offset));
    }
    if (!move<Bytes>(is_store, request.data + size_t{Bytes} * lane, *buffer, offset)) {
      report_unwritten(request, lane, place_in(*buffer, offset));
    }
  });
}

}  // namespace

void transfer_global(const Request& request, const Memory& memory, const Code& code) {
  if (request.lanes == 0) return;
  with_constant_size(request, [&](auto bytes) {
    const bool is_done =
        transfer_at_once<bytes()>(request, memory) ||
        (request.is_store() ? transfer_within_buffer<bytes(), true>(request, memory)
                            : transfer_within_buffer<bytes(), false>(request, memory));
    if (!is_done) transfer_by_lane<bytes()>(request, memory, code);
  });
}

}  // namespace graphc::emulator
