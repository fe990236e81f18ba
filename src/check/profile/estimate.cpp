// Every unit of the card works at once, so a launch takes as long as its busiest, plus the cost of
// starting it and of the first trip to memory, which nothing hides.
#include "check/profile/estimate.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace graphc {
namespace {

constexpr double launch_seconds = 1.3e-6;  // Between two nodes of a CUDA graph.
constexpr double round_trip_cycles = 500;
constexpr double barrier_cycles = 30;
constexpr double lone_warp_cycles =
    2;  // For each instruction, with no other warp to fill the gaps.

// What a multiprocessor does in a cycle.
constexpr double schedulers = 4;
constexpr double special_functions_per_cycle = 16;
constexpr double l1_sectors_per_cycle = 4;
constexpr double l2_sectors_per_cycle = 1;

/// PTX has a single instruction for an integer division, which the card does in about this many.
constexpr double instructions_per_division = 20;
constexpr double warp_threads = 32;

}  // namespace

double CountedLaunch::total(uint64_t counted) const {
  return static_cast<double>(counted) * static_cast<double>(counters.blocks_launched) /
         static_cast<double>(std::max<uint64_t>(counters.blocks_run, 1));
}

emulator::Traffic CountedLaunch::traffic() const {
  emulator::Traffic sum;
  for (const auto& [address, traffic] : counters.buffers) sum += traffic;
  return sum;
}

Estimate estimate_launch(const CountedLaunch& launch, const GpuModel& gpu) {
  const emulator::Counters& counted = launch.counters;
  const emulator::Traffic traffic = launch.traffic();
  const auto blocks = static_cast<double>(counted.blocks_launched);
  const double block_warps = std::ceil(launch.block.threads / warp_threads);

  // The multiprocessor with the most blocks finishes last.
  const double queued = std::ceil(blocks / gpu.multiprocessors);
  const double resident =
      std::clamp<double>(emulator::resident_blocks(gpu.arch, launch.block), 1, queued);
  const double cycle = 1 / gpu.cycles_per_second;
  const double share = queued / blocks;
  // Arithmetic units belong to the schedulers, and those without a warp stand idle.
  const double arithmetic_share = share * std::max(1.0, schedulers / (resident * block_warps));
  const double card_share = arithmetic_share * gpu.multiprocessors;

  const double instructions =
      launch.total(counted.warp_instructions - counted.moves) +
      launch.total(counted.integer_divisions) / warp_threads * instructions_per_division;
  const double tensor = launch.total(counted.half_tensor_flops) / gpu.half_tensor_flops +
                        launch.total(counted.tf32_tensor_flops) / gpu.tf32_tensor_flops;
  const double floats = launch.total(counted.float_flops) / gpu.float_flops;
  const double doubles = 2 * launch.total(counted.double_instructions) / gpu.double_flops;
  const double l1_cycles = launch.total(counted.shared_transactions) +
                           launch.total(traffic.sectors) / l1_sectors_per_cycle;
  const double waiting = counted.round_trips * launch.total(1) * round_trip_cycles;
  const double chain = std::max(instructions * lone_warp_cycles, waiting) +
                       launch.total(counted.barriers) * barrier_cycles;
  const double waves = std::ceil(queued / resident);
  const double latency_cycles =
      waves * chain / (blocks * block_warps) + (waves - 1) * round_trip_cycles;

  const std::pair<double, std::string_view> times[] = {
      {launch.memory_bytes / (gpu.bytes * gpu.usable_bandwidth), "memory"},
      {card_share * tensor / gpu.usable_tensor, "tensor_cores"},
      {card_share * std::max(floats, doubles), "arithmetic"},
      {arithmetic_share * cycle * instructions / schedulers, "instructions"},
      {arithmetic_share * cycle * launch.total(counted.special_functions) /
           special_functions_per_cycle,
       "special_functions"},
      {share * cycle * l1_cycles, "shared_and_l1"},
      {share * cycle * launch.total(traffic.block_sectors) / l2_sectors_per_cycle, "l2"},
      {cycle * latency_cycles, "latency"},
  };
  const auto [longest, limit] = *std::ranges::max_element(times);
  const double fixed = launch_seconds + cycle * round_trip_cycles;
  return {fixed + longest, std::max({launch.memory_bytes / gpu.bytes, tensor, floats}),
          longest < fixed ? "launch" : limit};
}

void write_counts(JsonWriter& json, const CountedLaunch& launch, const Estimate& estimate) {
  const emulator::Counters& counted = launch.counters;
  const auto total = [&](std::string_view name, uint64_t count) {
    json.field(name, std::llround(launch.total(count)));
  };
  json.field("touched_bytes", std::llround(launch.memory_bytes));
  total("warp_instructions", counted.warp_instructions);
  total("move_instructions", counted.moves);
  total("mma_instructions", counted.mma_instructions);
  total("tensor_core_flops", counted.half_tensor_flops + counted.tf32_tensor_flops);
  total("shared_transactions", counted.shared_transactions);
  total("global_sectors", launch.traffic().sectors);
  json.field("estimated_seconds", estimate.seconds);
  json.field("roofline_seconds", estimate.roofline_seconds);
  json.field("roofline_ratio", estimate.seconds / estimate.roofline_seconds);
  json.field("limit", estimate.limit);
}

}  // namespace graphc
