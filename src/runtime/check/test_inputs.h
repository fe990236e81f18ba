#pragma once

#include <cstdint>
#include <vector>

#include "graph/function.h"
#include "program/tensor.h"

namespace graphc {

/// The values that keep a function of an input defined, and so worth comparing.
struct Domain {
  /// A later one is a stronger demand.
  enum class Reals : uint8_t { any, between_0_and_1, above_1 };

  Reals reals = Reals::any;
  /// For an integer that indexes a table, the table's least extent; otherwise 0.
  int64_t index_limit = 0;
};

/// One for each input: positive ahead of a root or a logarithm, in range ahead of a gather.
std::vector<Domain> input_domains(const Function& function, const Bindings& symbols);

/// Floats are of both signs unless the domain says otherwise, with a few large ones and some ties.
Tensor draw_test_input(const Domain& domain, DType dtype, std::vector<int64_t> dims, uint64_t seed);

}  // namespace graphc
