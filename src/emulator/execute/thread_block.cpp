#include "emulator/execute/thread_block.h"

#include <algorithm>
#include <numeric>

#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

std::array<uint32_t, 3> position_in(const Dim3& extent, uint64_t number) {
  if (number < extent.x) return {static_cast<uint32_t>(number), 0, 0};
  return {static_cast<uint32_t>(number % extent.x),
          static_cast<uint32_t>(number / extent.x % extent.y),
          static_cast<uint32_t>(number / extent.x / extent.y)};
}

uint64_t along(const Dim3& extent, uint64_t axis) {
  return axis == 0 ? extent.x : (axis == 1 ? extent.y : extent.z);
}

void fill(const WarpState& state, const Preset& preset, uint64_t value) {
  if (preset.wide) {
    std::fill_n(state.row<uint64_t>(preset.row), warp_size, value);
  } else {
    std::fill_n(state.row<uint32_t>(preset.row), warp_size, static_cast<uint32_t>(value));
  }
}

}  // namespace

ThreadBlockRunner::ThreadBlockRunner(const Code& code, const Launch& launch, const Memory& memory,
                                     const GlobalHistory& history, const RunOptions& options)
    : code_(code),
      launch_(launch),
      threads_(static_cast<uint32_t>(launch.block.volume())),
      visits_(code.blocks.size()),
      memory_(code, launch, memory, history, options.count_traffic ? &counters_ : nullptr) {
  if (options.allow_shared_races) memory_.shared().allow_races();
  for (std::vector<uint32_t>& indices : thread_indices_) indices.resize(threads_ + warp_size);
  for (uint32_t thread = 0; thread < threads_; ++thread) {
    const Index index = position_in(launch.block, thread);
    for (size_t axis = 0; axis < index.size(); ++axis) thread_indices_[axis][thread] = index[axis];
  }
  for (const Preset& preset : code.presets) {
    if (preset.source == Preset::thread_index || preset.source == Preset::block_index) {
      warp_presets_.push_back(preset);
    }
  }
}

void ThreadBlockRunner::run(uint64_t block) {
  block_index_ = position_in(launch_.grid, block);
  memory_.start_block(block);
  try {
    start_warps();
    while (waiting_ > 0) pass_barrier();
  } catch (Violation& violation) {
    violation.thread = describe_thread(violation.lane);
    throw;
  }
  memory_.finish_block();
  ++counters_.blocks_run;
}

Counters ThreadBlockRunner::counters() const {
  Counters total = counters_;
  for (size_t block = 0; block < visits_.size(); ++block) {
    total.add(code_.blocks[block].work, visits_[block].warps, visits_[block].threads);
  }
  return total;
}

void ThreadBlockRunner::start_warps() {
  const BasicBlock* first_stop = nullptr;
  for (first_thread_ = 0; first_thread_ < threads_; first_thread_ += warp_size) {
    Warp& warp = spare_warp();
    fill_warp_presets(warp.state());
    const uint32_t lanes = std::min<uint32_t>(threads_ - first_thread_, warp_size);
    warp.start(first_thread_, all_lanes >> (warp_size - lanes));
    if (first_thread_ == 0) first_stop = warp.barrier();
    check_same_barrier(first_stop, warp.barrier());
    if (warp.barrier() != nullptr) ++waiting_;
  }
}

void ThreadBlockRunner::pass_barrier() {
  memory_.synchronise_block();
  for (size_t index = 0; index < waiting_; ++index) {
    first_thread_ = warps_[index].state().first_thread;
    warps_[index].pass_barrier();
    check_same_barrier(warps_[0].barrier(), warps_[index].barrier());
  }
  if (warps_[0].barrier() == nullptr) waiting_ = 0;
}

void ThreadBlockRunner::check_same_barrier(const BasicBlock* first_warps,
                                           const BasicBlock* running_warps) {
  if (first_warps == running_warps) return;
  if (first_warps == nullptr) first_thread_ = 0;
  throw Violation("the thread skips a barrier that others wait at")
      .on_line((first_warps != nullptr ? first_warps : running_warps)->line);
}

Warp& ThreadBlockRunner::spare_warp() {
  if (waiting_ == warps_.size()) {
    fill_launch_presets(warps_.emplace_back(code_, memory_, visits_).state());
  }
  return warps_[waiting_];
}

void ThreadBlockRunner::fill_launch_presets(const WarpState& state) const {
  for (const Preset& preset : code_.presets) {
    switch (preset.source) {
      case Preset::constant: fill(state, preset, preset.value); break;
      case Preset::parameter: fill(state, preset, launch_.arguments[preset.value].bits); break;
      case Preset::grid_size: fill(state, preset, along(launch_.grid, preset.value)); break;
      case Preset::block_size: fill(state, preset, along(launch_.block, preset.value)); break;
      case Preset::lane_index: {
        auto* row = state.row<uint32_t>(preset.row);
        std::iota(row, row + warp_size, 0);
        break;
      }
      case Preset::block_index:
      case Preset::thread_index: break;
    }
  }
}

void ThreadBlockRunner::fill_warp_presets(const WarpState& state) const {
  for (const Preset& preset : warp_presets_) {
    if (preset.source == Preset::block_index) {
      fill(state, preset, block_index_[preset.value]);
    } else {
      std::copy_n(&thread_indices_[preset.value][first_thread_], warp_size,
                  state.row<uint32_t>(preset.row));
    }
  }
}

std::string ThreadBlockRunner::describe_thread(int lane) const {
  const Index thread = position_in(launch_.block, first_thread_ + lane);
  return fmt::format("block ({}, {}, {}), thread ({}, {}, {})", block_index_[0], block_index_[1],
                     block_index_[2], thread[0], thread[1], thread[2]);
}

}  // namespace graphc::emulator
