#pragma once

#include <cstdint>

namespace graphc::emulator {

// The generic address space is cut into windows. Each buffer starts in the middle of a window of
// its own, so a stray access lands in no other buffer and still tells which one it missed.
constexpr int window_bits = 40;
constexpr uint64_t window_size = uint64_t{1} << window_bits;
constexpr uint64_t buffer_windows = uint64_t{1} << 23;

constexpr uint64_t shared_window = buffer_windows * window_size;
constexpr uint64_t local_window = shared_window + window_size;
constexpr uint64_t constant_window = local_window + window_size;

constexpr uint64_t window_of(uint64_t address) { return address & ~(window_size - 1); }

// Shared, local and constant variables are kept apart in the same way, within their windows.
constexpr int variable_bits = 20;
constexpr uint64_t variable_spacing = uint64_t{1} << variable_bits;

constexpr uint64_t variable_address(uint64_t index) {
  return index * variable_spacing + variable_spacing / 2;
}

}  // namespace graphc::emulator
