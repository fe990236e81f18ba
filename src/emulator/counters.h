#pragma once

#include <cstdint>
#include <map>

namespace graphc::emulator {

/// One buffer's traffic, summed over warp requests (one load, store or atomic of one warp).
struct Traffic {
  uint64_t sectors = 0;          ///< 32-byte sectors touched.
  uint64_t block_sectors = 0;    ///< The same, counting each only once in a thread block.
  uint64_t requested_bytes = 0;  ///< Distinct bytes within each request.
  uint64_t loaded_bytes = 0;     ///< The part of requested_bytes that loads asked for.
  uint64_t wide_bytes = 0;       ///< The part of requested_bytes in 16-byte accesses.

  Traffic& operator+=(const Traffic& other);
};

/// Instructions, and what they ask of a multiprocessor's units. A multiply-add is two flops.
struct Work {
  uint64_t warp_instructions = 0;
  uint64_t thread_instructions = 0;
  uint64_t integer_divisions = 0;  ///< The thread instructions that were integer div or rem.
  uint64_t special_functions = 0;  ///< Those that need the special-function unit, such as ex2.
  uint64_t float_flops = 0;        ///< Of float32 multiply-adds.
  uint64_t double_instructions = 0;
  uint64_t mma_instructions = 0;   ///< Warp instructions on the tensor cores.
  uint64_t half_tensor_flops = 0;  ///< Of those on float16 or bfloat16.
  uint64_t tf32_tensor_flops = 0;
  uint64_t barriers = 0;  ///< One for each warp that passes a __syncthreads.
  uint64_t moves = 0;     ///< Warp instructions that only name a value again, which ptxas removes.
  uint64_t global_loads = 0;  ///< Warp instructions, without the asynchronous copies.
  /// How often warps must wait for global memory inside loops: once for each turn that loads, and a
  /// share of that for a wait which leaves later copies in flight.
  double round_trips = 0;

  /// Adds what `warps` with `threads` active in all do, where `each` is the work of one thread.
  void add(const Work& each, uint64_t warps, uint64_t threads);
};

/// What the blocks that ran did. After sampling, scale by blocks_launched / blocks_run.
struct Counters : Work {
  uint64_t blocks_launched = 0;
  uint64_t blocks_run = 0;

  // These three need RunOptions::count_traffic.
  uint64_t shared_transactions = 0;
  uint64_t least_shared_transactions = 0;  ///< The same requests without bank conflicts.
  std::map<uint64_t, Traffic> buffers;     ///< By the address that allocate() returned.

  Counters& operator+=(const Counters& other);
};

}  // namespace graphc::emulator
