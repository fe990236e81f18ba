#include "emulator/occupancy.h"

#include <algorithm>

#include "support/architecture.h"

namespace graphc::emulator {
namespace {

/// The limits of one multiprocessor.
struct Multiprocessor {
  int capability;
  int warps;
  int blocks;
  int shared_kibibytes;
};

constexpr Multiprocessor multiprocessors[] = {
    {70, 64, 32, 96},   {75, 32, 16, 64},   {80, 64, 32, 164}, {86, 48, 16, 100},
    {87, 48, 16, 164},  {89, 48, 24, 100},  {90, 64, 32, 228}, {100, 64, 32, 228},
    {110, 48, 24, 228}, {120, 48, 24, 100},
};

// The register file is split among four schedulers, and a warp takes registers from only one.
constexpr int schedulers = 4;
constexpr int registers_per_scheduler = 16384;
constexpr int register_granule = 256;

int round_up(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }

Multiprocessor multiprocessor_of(int capability) {
  Multiprocessor found = multiprocessors[0];
  for (const Multiprocessor& known : multiprocessors) {
    if (known.capability <= capability) found = known;
  }
  return found;
}

int shared_bytes_taken(const Multiprocessor& multiprocessor, int declared) {
  // From sm_80 on, the driver keeps 1 KiB of each block's shared memory for itself.
  return multiprocessor.capability >= 80 ? round_up(declared + 1024, 128) : round_up(declared, 256);
}

}  // namespace

int most_shared_bytes(int capability) {
  const Multiprocessor multiprocessor = multiprocessor_of(capability);
  return multiprocessor.shared_kibibytes * 1024 - shared_bytes_taken(multiprocessor, 0);
}

int resident_blocks(std::string_view arch, const BlockResources& block) {
  const Multiprocessor multiprocessor = multiprocessor_of(architecture_number(arch));
  const int warps = round_up(std::max(block.threads, 1), 32) / 32;
  int blocks = std::min(multiprocessor.blocks, multiprocessor.warps / warps);
  if (block.registers_per_thread > 0) {
    const int per_warp = round_up(block.registers_per_thread * 32, register_granule);
    blocks = std::min(blocks, registers_per_scheduler / per_warp * schedulers / warps);
  }
  if (const int shared = shared_bytes_taken(multiprocessor, block.shared_bytes); shared > 0) {
    blocks = std::min(blocks, multiprocessor.shared_kibibytes * 1024 / shared);
  }
  return blocks;
}

double occupancy(std::string_view arch, const BlockResources& block) {
  const int warps = resident_blocks(arch, block) * (round_up(std::max(block.threads, 1), 32) / 32);
  return static_cast<double>(warps) / multiprocessor_of(architecture_number(arch)).warps;
}

}  // namespace graphc::emulator
