#pragma once

#include "emulator/counters.h"
#include "emulator/execute/request.h"
#include "emulator/execute/shared_memory.h"
#include "emulator/memory.h"

namespace graphc::emulator {

/// Where a state space begins among generic addresses.
constexpr uint64_t generic_window(Space space) {
  return space == Space::shared ? shared_window : (space == Space::local ? local_window : 0);
}

/// Sends a thread block's requests to the memory that they name.
class AddressSpaces {
public:
  /// Traffic is added to `traffic`, unless that is null.
  AddressSpaces(const Code& code, const Memory& global, uint32_t threads, Counters* traffic)
      : code_(code), global_(global), shared_(code, threads), traffic_(traffic) {}

  SharedMemory& shared() { return shared_; }

  /// Throws Violation.
  void transfer(Space space, const Request& request, const WarpState& warp) {
    transfer_uncounted(space, request, warp);
    if (traffic_ != nullptr) count(space, request);
  }

  // The two parts of transfer(), for atomics: one request that is carried out lane by lane.
  void transfer_uncounted(Space space, const Request& request, const WarpState& warp);
  void count(Space space, const Request& request);

private:
  const Code& code_;
  const Memory& global_;
  SharedMemory shared_;
  Counters* traffic_;
};

}  // namespace graphc::emulator
