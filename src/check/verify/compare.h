#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "check/reference/evaluate.h"

namespace graphc {

/// How much a reference result can say about another.
struct Evidence {
  int64_t elements = 0;
  /// Those that are numbers and are pinned down to a few per cent or better.
  int64_t telling = 0;

  double share() const {
    return elements == 0 ? 1 : static_cast<double>(telling) / static_cast<double>(elements);
  }
  Evidence& operator+=(const Evidence& other);
};

Evidence evidence_of(const BoundedTensor& expected);

/// Some elements of a tensor, by their row-major positions.
struct Selection {
  std::vector<int64_t> dims;
  std::vector<int64_t> positions;
};

/// Empty if every element of `actual` is within its radius, and otherwise a sentence about the
/// worst one. NaN matches NaN. If the two hold only a selection, the sentence uses its places.
std::string find_mismatch(const Tensor& actual, const BoundedTensor& expected,
                          const Selection* selection = nullptr);

}  // namespace graphc
