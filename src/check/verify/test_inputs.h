#pragma once

#include <cstdint>
#include <vector>

#include "check/reference/array.h"
#include "graph/function.h"
#include "tensor/tensor.h"

namespace graphc {

/// The values that keep a function of an input defined, and so worth comparing.
struct InputRange {
  /// A later one is a stronger demand.
  enum class Reals : uint8_t {
    any,
    few_bits,  ///< So that a very long sum of them is exact in any order.
    mostly_positive,
    between_0_and_1,
    above_1,
    zero_or_one,  ///< A mask.
  };

  Reals reals = Reals::any;
  /// For an integer that indexes a table, the table's least extent; otherwise 0.
  int64_t index_limit = 0;
  bool has_stray_indices = false;  ///< Every other index lies outside that extent.
  /// A power of two. It keeps a product's results near 1, where its epilogue does not saturate.
  double scale = 1;
  /// For the ends of a scatter's layers: each row of `layers` rises by uneven steps to `items`.
  int64_t layers = 0;
  int64_t items = 0;

  bool operator==(const InputRange&) const = default;
};

/// One for each input: positive ahead of a root or a logarithm, in range ahead of a gather.
std::vector<InputRange> input_ranges(const Function& function, const Bindings& symbols);

/// A seeded tensor that is never stored: each element follows from its position. Floats are of both
/// signs unless the range says otherwise, with a few large ones and some ties.
struct TestInput {
  InputRange range;
  DType dtype = DType::f32;
  uint64_t seed = 0;

  reference::Cell at(int64_t position) const;
  /// Gives `part`, of this dtype, the elements from position `first` on.
  void fill(Tensor& part, int64_t first) const;
};

Tensor draw_test_input(const InputRange& range, DType dtype, std::vector<int64_t> dims,
                       uint64_t seed);

}  // namespace graphc
