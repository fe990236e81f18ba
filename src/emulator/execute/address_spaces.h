#pragma once

#include "emulator/counters.h"
#include "emulator/execute/global_races.h"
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
  AddressSpaces(const Code& code, const Launch& launch, const Memory& global,
                const GlobalHistory& history, Counters* traffic)
      : code_(code),
        global_(global),
        global_races_(history),
        shared_(code, launch),
        traffic_(traffic) {}

  SharedMemory& shared() { return shared_; }

  void start_block(uint64_t block) {
    global_races_.start_block(block);
    shared_.reset();
  }
  void finish_block();
  void synchronise_block() {
    global_races_.synchronise_block();
    shared_.synchronise_block();
  }
  void synchronise_lanes(uint32_t first_thread, LaneMask lanes) {
    global_races_.synchronise_warp(first_thread);
    shared_.synchronise_lanes(first_thread, lanes);
  }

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
  GlobalRaces global_races_;
  SharedMemory shared_;
  Counters* traffic_;
  std::vector<uint64_t> block_sectors_;
};

}  // namespace graphc::emulator
