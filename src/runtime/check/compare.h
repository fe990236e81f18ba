#pragma once

#include <cstdint>
#include <string>

#include "runtime/reference/evaluate.h"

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

/// Empty if every element of `actual` is within its radius, and otherwise a sentence about the
/// worst one. NaN matches NaN.
std::string find_mismatch(const Tensor& actual, const BoundedTensor& expected);

}  // namespace graphc
