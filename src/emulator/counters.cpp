#include "emulator/counters.h"

namespace graphc::emulator {

Traffic& Traffic::operator+=(const Traffic& other) {
  sectors += other.sectors;
  requested_bytes += other.requested_bytes;
  loaded_bytes += other.loaded_bytes;
  wide_bytes += other.wide_bytes;
  return *this;
}

Counters& Counters::operator+=(const Counters& other) {
  blocks_launched += other.blocks_launched;
  blocks_run += other.blocks_run;
  thread_instructions += other.thread_instructions;
  integer_divisions += other.integer_divisions;
  shared_transactions += other.shared_transactions;
  least_shared_transactions += other.least_shared_transactions;
  for (const auto& [address, traffic] : other.buffers) buffers[address] += traffic;
  return *this;
}

}  // namespace graphc::emulator
