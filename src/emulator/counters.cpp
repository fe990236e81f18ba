#include "emulator/counters.h"

namespace graphc::emulator {

Traffic& Traffic::operator+=(const Traffic& other) {
  sectors += other.sectors;
  block_sectors += other.block_sectors;
  requested_bytes += other.requested_bytes;
  loaded_bytes += other.loaded_bytes;
  wide_bytes += other.wide_bytes;
  return *this;
}

void Work::add(const Work& each, uint64_t warps, uint64_t threads) {
  warp_instructions += warps * each.warp_instructions;
  thread_instructions += threads * each.thread_instructions;
  integer_divisions += threads * each.integer_divisions;
  special_functions += threads * each.special_functions;
  float_flops += threads * each.float_flops;
  double_instructions += threads * each.double_instructions;
  mma_instructions += warps * each.mma_instructions;
  half_tensor_flops += warps * each.half_tensor_flops;
  tf32_tensor_flops += warps * each.tf32_tensor_flops;
  barriers += warps * each.barriers;
  moves += warps * each.moves;
  global_loads += warps * each.global_loads;
  round_trips += static_cast<double>(warps) * each.round_trips;
}

Counters& Counters::operator+=(const Counters& other) {
  blocks_launched += other.blocks_launched;
  blocks_run += other.blocks_run;
  add(other, 1, 1);
  shared_transactions += other.shared_transactions;
  least_shared_transactions += other.least_shared_transactions;
  for (const auto& [address, traffic] : other.buffers) buffers[address] += traffic;
  return *this;
}

}  // namespace graphc::emulator
