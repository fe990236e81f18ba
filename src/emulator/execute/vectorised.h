#pragma once

#include "emulator/code.h"

namespace graphc::emulator {

template <auto Portable>
struct Copies;

template <typename Result, typename... Parameters, Result (*Portable)(Parameters...)>
struct Copies<Portable> {
  [[gnu::flatten]] static Result baseline(Parameters... arguments) {
    return Portable(arguments...);
  }
#ifdef __x86_64__
  [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2")]] static Result avx2(Parameters... arguments) {
    return Portable(arguments...);
  }
#endif
};

/// A copy of a function that is compiled for the widest vectors that this processor has.
template <auto Portable>
auto vectorised() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    return Copies<Portable>::avx2;
  }
#endif
  return Copies<Portable>::baseline;
}

/// Calls `body` for all 32 lanes, promising the compiler that it may do several at once.
template <typename Body>
void each_lane_independently(Body body) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
  for (int lane = 0; lane < warp_size; ++lane) body(lane);
}

}  // namespace graphc::emulator
