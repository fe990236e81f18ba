#pragma once

#include <vector>

#include "emulator/execute/request.h"

namespace graphc::emulator {

/// The private variables of one warp's threads. Most kernels touch them only on rare paths, so
/// nothing is set up before the first access.
class LocalMemory {
public:
  explicit LocalMemory(const Segment& segment) : segment_(segment) {}

  /// Forgets what the previous warp wrote.
  void reset() { written_.clear(); }
  /// The addresses count from `window`. Throws Violation.
  void transfer(const Request& request, uint64_t window);

private:
  const Segment& segment_;
  std::vector<std::byte> data_;
  std::vector<uint8_t> written_;
};

}  // namespace graphc::emulator
