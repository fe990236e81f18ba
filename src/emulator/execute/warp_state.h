#pragma once

#include <array>
#include <bit>
#include <cstddef>

#include "emulator/code.h"

namespace graphc::emulator {

class AddressSpaces;
class LocalMemory;

inline int first_lane(LaneMask lanes) { return std::countr_zero(lanes); }

template <typename Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

/// Each lane's bit in a mask. Loops that use the table are vectorised where a shift would not be.
inline constexpr std::array<LaneMask, warp_size> lane_bits = [] {
  std::array<LaneMask, warp_size> bits{};
  for (int lane = 0; lane < warp_size; ++lane) bits[lane] = LaneMask{1} << lane;
  return bits;
}();

/// What a step can see.
struct WarpState {
  std::byte* registers = nullptr;
  LaneMask active = 0;
  uint32_t first_thread = 0;  ///< The number of lane 0 within the thread block.
  AddressSpaces* memory = nullptr;
  LocalMemory* local = nullptr;

  template <typename T>
  T* row(Row offset) const {
    return reinterpret_cast<T*>(registers + offset);
  }

  /// The lanes, active or not, in which a predicate holds.
  LaneMask lanes_where(Row predicate) const {
    const auto* holds = row<uint32_t>(predicate);
    LaneMask lanes = 0;
    for (int lane = 0; lane < warp_size; ++lane) lanes |= -holds[lane] & lane_bits[lane];
    return lanes;
  }
};

}  // namespace graphc::emulator
