#pragma once

#include <vector>

#include "emulator/code.h"

namespace graphc::emulator {

/// A load or a store that may reach global memory.
struct GlobalAccess {
  Row address = 0;
  uint32_t bytes = 0;
  bool is_store = false;
};

/// For each parameter, the accesses whose addresses are computed from it. The race detector then
/// need not watch the buffers that are only read. Call it while rows are still register numbers.
std::vector<PointerUse> find_pointer_uses(const Code& code, size_t registers,
                                          const std::vector<GlobalAccess>& accesses);

}  // namespace graphc::emulator
