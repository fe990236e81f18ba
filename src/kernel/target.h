#pragma once

#include <cstdint>

// Limits that hold on every architecture from sm_75 on, and the size of GPU that plans aim to fill.
namespace graphc::target {

inline constexpr int warp_size = 32;
inline constexpr int max_threads_per_block = 1024;
inline constexpr int registers_per_block = 65536;
inline constexpr int max_parameter_bytes = 4096;
inline constexpr int widest_access_bytes = 16;
/// An H100's.
inline constexpr int multiprocessors = 132;

}  // namespace graphc::target
