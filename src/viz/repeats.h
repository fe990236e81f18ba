#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace graphc {

/// `count` equal runs of `length` elements, back to back from `start`.
struct Repeat {
  size_t start = 0;
  size_t length = 0;
  size_t count = 0;

  size_t end() const { return start + length * count; }
  bool operator==(const Repeat&) const = default;
};

/// Repeats that do not overlap, in order, chosen greedily by how many elements folding hides.
/// A run of one kind of element is no layer, and is not reported.
std::vector<Repeat> find_repeats(const std::vector<uint64_t>& sequence);

}  // namespace graphc
