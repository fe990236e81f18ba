#pragma once

#include <cstring>
#include <string_view>
#include <type_traits>

#include "emulator/addresses.h"
#include "emulator/code.h"

namespace graphc::emulator {

enum class Access {
  load,
  store,
  atomic_load,
  atomic_store,
  matrix_load,  ///< Of shared memory, whose bytes go to other lanes than the one that names them.
  async_store,  ///< To shared memory, which nothing may touch until the copy has been waited for.
};

constexpr bool is_store(Access access) {
  return access == Access::store || access == Access::atomic_store || access == Access::async_store;
}
constexpr bool is_atomic(Access access) {
  return access == Access::atomic_load || access == Access::atomic_store;
}

/// One warp's load or store.
struct Request {
  Access access = Access::load;
  const uint64_t* addresses = nullptr;  ///< One a lane.
  LaneMask lanes = 0;
  uint32_t bytes = 0;         ///< In each lane: a power of two, up to 32.
  std::byte* data = nullptr;  ///< Each lane's bytes in turn, with room for idle lanes too.

  bool is_store() const { return emulator::is_store(access); }
  bool is_atomic() const { return emulator::is_atomic(access); }

  /// Whether each lane's address, idle or not, is `Stride` past that of the lane before.
  template <uint64_t Stride>
  bool has_stride() const {
    if (addresses[warp_size - 1] - addresses[0] != (warp_size - 1) * Stride) return false;
    uint64_t differences = 0;
#pragma GCC unroll 32
    for (uint64_t lane = 0; lane < warp_size; ++lane) {
      differences |= (addresses[lane] - lane * Stride) ^ addresses[0];
    }
    return differences == 0;
  }

  template <uint32_t Bytes>
  void broadcast_first_lane() const {
    std::byte element[Bytes];
    std::byte* const first = data;
    std::memcpy(element, first, Bytes);
    for (size_t lane = 0; lane < warp_size; ++lane)
      std::memcpy(first + Bytes * lane, element, Bytes);
  }

  /// Moves one lane's bytes to or from `memory`. `Bytes` is `bytes`.
  template <uint32_t Bytes>
  void move(int lane, std::byte* memory) const {
    std::byte* mine = data + size_t{Bytes} * lane;
    std::memcpy(is_store() ? memory : mine, is_store() ? mine : memory, Bytes);
  }
};

/// Calls `visit` with a request's size as a compile-time constant.
template <typename Visit>
void with_constant_size(const Request& request, Visit visit) {
  switch (request.bytes) {
    case 1: return visit(std::integral_constant<uint32_t, 1>());
    case 2: return visit(std::integral_constant<uint32_t, 2>());
    case 4: return visit(std::integral_constant<uint32_t, 4>());
    case 8: return visit(std::integral_constant<uint32_t, 8>());
    case 16: return visit(std::integral_constant<uint32_t, 16>());
    default: return visit(std::integral_constant<uint32_t, 32>());
  }
}

/// Where a lane's access falls, for messages.
struct Place {
  std::string_view space;  ///< Such as "shared".
  std::string_view name;   ///< A variable's; empty for a buffer.
  uint64_t size = 0;
  uint64_t offset = 0;
};

// Each throws a Violation.
[[noreturn]] void report_wild_address(const Request& request, int lane, std::string_view space);
/// For an access that is out of bounds or misaligned.
[[noreturn]] void report_bad_offset(const Request& request, int lane, const Place& place);
[[noreturn]] void report_unwritten(const Request& request, int lane, const Place& place);

inline bool fits(uint64_t offset, uint32_t bytes, uint64_t size) {
  return offset < size && size - offset >= bytes && (offset & (bytes - 1)) == 0;
}

/// A checked access to a variable.
struct VariableAccess {
  const Variable& variable;
  uint32_t offset;

  uint32_t in_segment() const { return variable.offset + offset; }
  Place place(std::string_view space) const {
    return {space, variable.name, variable.size, offset};
  }
};

/// Finds a lane's variable by the address within its window, and checks bounds and alignment.
inline VariableAccess locate(const Segment& segment, std::string_view space, const Request& request,
                             int lane, uint64_t window) {
  const uint64_t address = request.addresses[lane] - window;
  const uint64_t index = address / variable_spacing;
  if (index >= segment.variables.size()) report_wild_address(request, lane, space);
  const Variable& variable = segment.variables[index];
  const uint64_t offset = address - variable_address(index);
  if (!fits(offset, request.bytes, variable.size)) {
    report_bad_offset(request, lane, {space, variable.name, variable.size, offset});
  }
  return {variable, static_cast<uint32_t>(offset)};
}

}  // namespace graphc::emulator
