#include "check/profile/counting.h"

#include <algorithm>

#include "check/emulator_device.h"
#include "emulator/occupancy.h"

namespace graphc {
namespace {

constexpr uint64_t first_sample = 8;
/// The thread instructions that a sampled launch may take.
constexpr double instruction_budget = 40e6;
/// A larger input reads as zeros, which costs no memory.
constexpr uint64_t largest_filled_input = uint64_t{1} << 28;

double ratio(uint64_t part, uint64_t whole, double if_none) {
  return whole == 0 ? if_none : static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<DeviceAddress> allocate_operands(EmulatorDevice& device, const DistinctLaunch& launch,
                                             uint64_t seed) {
  std::vector<DeviceAddress> pointers;
  for (const DistinctLaunch::Operand& operand : launch.operands) {
    pointers.push_back(device.allocate(operand.bytes()));
    if (!operand.is_input) continue;
    if (operand.bytes() > largest_filled_input) {
      device.memory().assume_written(pointers.back());
    } else {
      fill_operand(device, pointers.back(), operand.bytes(), operand, seed + pointers.size());
    }
  }
  return pointers;
}

void add_traffic(const emulator::Counters& counters, const DistinctLaunch& launch,
                 const std::vector<DeviceAddress>& pointers, LaunchCounts& counts) {
  uint64_t largest = 1;
  int64_t most_elements = 1;
  for (const DistinctLaunch::Operand& operand : launch.operands) {
    largest = std::max(largest, operand.bytes());
    most_elements = std::max(most_elements, operand.elements);
  }
  const double scale = ratio(counters.blocks_launched, counters.blocks_run, 1);
  emulator::Traffic total;
  for (size_t i = 0; i < pointers.size(); ++i) {
    const DistinctLaunch::Operand& operand = launch.operands[i];
    const auto traffic = counters.buffers.find(pointers[i]);
    if (operand.bytes() * 16 < largest || traffic == counters.buffers.end()) continue;
    total += traffic->second;
    if (!operand.is_input) continue;
    counts.read_passes = std::max(counts.read_passes,
                                  scale * ratio(traffic->second.loaded_bytes, operand.bytes(), 0));
  }
  counts.sector_efficiency = ratio(total.requested_bytes, total.sectors * 32, 1);
  counts.wide_fraction = ratio(total.wide_bytes, total.requested_bytes, 0);
  counts.bank_conflict_factor =
      ratio(counters.shared_transactions, counters.least_shared_transactions, 1);
  counts.instructions_per_element = scale * ratio(counters.thread_instructions, most_elements, 0);
  counts.integer_divisions_per_element =
      scale * ratio(counters.integer_divisions, most_elements, 0);
}

double memory_bytes(const CountedLaunch& counted, const DistinctLaunch& launch,
                    const std::vector<DeviceAddress>& pointers) {
  double bytes = 0;
  for (size_t i = 0; i < pointers.size(); ++i) {
    const auto traffic = counted.counters.buffers.find(pointers[i]);
    if (traffic == counted.counters.buffers.end()) continue;
    bytes += std::min(static_cast<double>(launch.operands[i].bytes()),
                      32 * counted.total(traffic->second.block_sectors));
  }
  return bytes;
}

}  // namespace

LaunchCounts count_launch(const Plan& plan, size_t architecture, const DistinctLaunch& launch,
                          bool every_block, uint64_t seed) {
  EmulatorDevice device;
  Launcher launcher(plan, device, architecture);
  const std::vector<DeviceAddress> pointers = allocate_operands(device, launch, seed);
  const auto run = [&](uint64_t blocks) {
    device.set_options({.count_traffic = true, .sampled_blocks = blocks});
    launcher.launch(launch.step->group, *launch.variant, launch.key_symbols, pointers);
    return device.counters();
  };

  emulator::Counters counters = run(every_block ? emulator::RunOptions::all : first_sample);
  if (counters.blocks_run < counters.blocks_launched) {
    const double per_block = ratio(counters.thread_instructions, counters.blocks_run, 1);
    const auto affordable = static_cast<uint64_t>(instruction_budget / std::max(per_block, 1.0));
    if (affordable > first_sample) counters = run(affordable);
  }

  const Variant& variant = *launch.variant;
  LaunchCounts counts;
  add_traffic(counters, launch, pointers, counts);
  counts.blocks = static_cast<int64_t>(counters.blocks_launched);
  counts.blocks_run = static_cast<int64_t>(counters.blocks_run);
  counts.threads = launch.key_symbols.evaluate(variant.threads[0] * variant.threads[1]);
  counts.counted = {counters,
                    {static_cast<int>(counts.threads), variant.registers,
                     variant.shared_bytes + variant.dynamic_shared_bytes}};
  counts.counted.memory_bytes = memory_bytes(counts.counted, launch, pointers);
  counts.occupancy = emulator::occupancy(launcher.architecture(), counts.counted.block);
  return counts;
}

}  // namespace graphc
