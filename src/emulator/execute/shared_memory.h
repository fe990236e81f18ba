#pragma once

#include <array>
#include <vector>

#include "emulator/execute/pending_copies.h"
#include "emulator/execute/request.h"
#include "emulator/execute/shared_races.h"
#include "emulator/kernel.h"

namespace graphc::emulator {

/// A thread block's shared memory, with the state of each byte.
class SharedMemory {
public:
  SharedMemory(const Code& code, const Launch& launch);

  void allow_races() { allows_races_ = true; }

  /// Makes everything unwritten, for the next thread block.
  void reset();
  void synchronise_block();
  void synchronise_lanes(uint32_t first_thread, LaneMask lanes) {
    races_.synchronise_lanes(first_thread, lanes);
  }

  /// The addresses count from `window`. Throws Violation.
  void transfer(const Request& request, uint64_t window, uint32_t first_thread) {
    transfer_(*this, request, window, first_thread);
  }

  /// Closes the group of the lanes' asynchronous copies.
  void commit_copies(uint32_t first_thread, LaneMask lanes);
  /// Completes the lanes' groups of copies, apart from the `newest`.
  void await_copies(uint32_t first_thread, LaneMask lanes, uint32_t newest);
  /// Throws Violation unless every address of the request is in bounds and aligned.
  void check_addresses(const Request& request) const;

private:
  static void transfer_in(SharedMemory& memory, const Request& request, uint64_t window,
                          uint32_t first_thread);
  void find_offsets(const Request& request, uint64_t window, SharedAccess& access) const;
  template <uint32_t Bytes, bool IsStore>
  bool move(const Request& request, uint64_t window, const SharedAccess& access);
  [[noreturn, gnu::noinline]] void report_unready(const Request& request, uint64_t window, int lane,
                                                  bool is_in_flight) const;
  [[gnu::noinline]] void check_for_race(const Request& request, uint64_t window,
                                        uint32_t first_thread);

  decltype(&transfer_in) transfer_;
  Segment segment_;
  std::vector<std::byte> data_;
  std::vector<uint64_t> states_;  ///< Of 16 bytes each: see shared_memory.cpp.
  SharedRaces races_;
  bool allows_races_ = false;
  std::vector<PendingCopies> pending_;  ///< For each warp.
};

}  // namespace graphc::emulator
