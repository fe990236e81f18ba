#pragma once

#include <cstdint>
#include <map>

namespace graphc::emulator {

/// One buffer's traffic, summed over warp requests (one load, store or atomic of one warp).
struct Traffic {
  uint64_t sectors = 0;          ///< 32-byte sectors touched.
  uint64_t requested_bytes = 0;  ///< Distinct bytes within each request.
  uint64_t loaded_bytes = 0;     ///< The part of requested_bytes that loads asked for.
  uint64_t wide_bytes = 0;       ///< The part of requested_bytes in 16-byte accesses.

  Traffic& operator+=(const Traffic& other);
};

/// What the blocks that ran did. After sampling, scale by blocks_launched / blocks_run.
struct Counters {
  uint64_t blocks_launched = 0;
  uint64_t blocks_run = 0;
  uint64_t thread_instructions = 0;
  uint64_t integer_divisions = 0;  ///< The thread instructions that were integer div or rem.

  // These three need RunOptions::count_traffic.
  uint64_t shared_transactions = 0;
  uint64_t least_shared_transactions = 0;  ///< The same requests without bank conflicts.
  std::map<uint64_t, Traffic> buffers;     ///< By the address that allocate() returned.

  Counters& operator+=(const Counters& other);
};

}  // namespace graphc::emulator
