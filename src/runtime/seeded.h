#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace graphc {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers on every platform.
class Random {
public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }
  /// From `low` to `high`, both included.
  int64_t integer(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
  }
  double real(double low, double high) {
    return low + (high - low) * 0x1p-53 * static_cast<double>(bits() >> 11);
  }
  bool one_in(int64_t chances) { return integer(1, chances) == 1; }
  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[bits() % choices.size()];
  }

private:
  uint64_t state_;
};

// These depend on their arguments alone, so every device and strategy sees the same numbers.

/// Floats lie in [-1, 1). Integers are 0 or 1, which suits nearly any table or set of labels.
Tensor seeded_input(uint64_t seed, std::string_view name, DType dtype, std::vector<int64_t> dims);

/// Scaled so that deep networks neither overflow nor fade, with positive variances.
Tensor seeded_parameter(uint64_t seed, std::string_view name, DType dtype,
                        std::vector<int64_t> dims);

/// The value of a plan's generator in one step of a run.
int64_t random_stream(uint64_t seed, int64_t step);

}  // namespace graphc
