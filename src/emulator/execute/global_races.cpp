#include "emulator/execute/global_races.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <map>
#include <span>

#include "emulator/execute/warp_state.h"
#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

constexpr uint32_t read = 1;
constexpr uint32_t written = 2;

// Beyond the threads' own numbers, a cell names several of one warp, or several of the block.
constexpr uint32_t several_of_warp_0 = 1024;
constexpr uint32_t several_warps = 2047;

/// After so many barriers a block's threads are no longer compared with each other.
constexpr uint32_t most_barriers = (1 << 16) - 1;

constexpr uint64_t most_bytes_per_block = uint64_t{1} << 18;

uint32_t warp_of(uint32_t threads) {
  return threads < several_of_warp_0 ? threads / warp_size : threads - several_of_warp_0;
}

}  // namespace

/// All zeros until the bytes are touched.
struct GlobalRaces::Cell {
  uint32_t block;
  uint32_t barriers : 16;  ///< That the block had passed at its latest visit.
  uint32_t threads : 11;   ///< Who has come since then,
  uint32_t lately : 2;     ///< and whether they read or wrote.
  uint32_t ever : 2;       ///< The same, for the whole launch.
  uint32_t several_blocks : 1;
};

GlobalHistory::Watched::Watched(const Buffer& watched, uint32_t narrowest_access)
    : buffer(watched),
      cell_bits(std::countr_zero(narrowest_access)),
      cells((watched.size() >> cell_bits) * sizeof(uint64_t)) {}

GlobalHistory::GlobalHistory(const Code& code, const Launch& launch, const Memory& memory,
                             bool runs_every_block) {
  // With fences and atomics, blocks can order their accesses in ways that are not followed here.
  if (code.has_fences) return;
  std::map<uint64_t, PointerUse> windows;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    PointerUse& use = windows[window_of(launch.arguments[i].bits)];
    use = use.joined(code.parameter_uses[i]);
  }
  for (const auto& [window, use] : windows) {
    const Buffer* buffer = memory.find(window);
    if (buffer == nullptr || !use.is_stored_to) continue;
    windows_.push_back(window);
    const Watched& watched = watched_.emplace_back(*buffer, use.narrowest_access);
    // A small launch may update a few rows of a large buffer.
    if (runs_every_block && buffer->size() / launch.grid.volume() < most_bytes_per_block)
      watched.cells.expect_dense_use();
  }
}

void GlobalRaces::start_block(uint64_t block) {
  block_ = static_cast<uint32_t>(block);
  barriers_ = 0;
  synchronised_warps_ = 0;
}

void GlobalRaces::synchronise_block() {
  barriers_ = std::min(barriers_ + 1, most_barriers);
  synchronised_warps_ = 0;
}

bool GlobalRaces::may_read_watched(const Request& request) const {
  const uint64_t first = request.addresses[first_lane(request.lanes)];
  uint64_t differences = 0;
  for (int lane = 0; lane < warp_size; ++lane) differences |= request.addresses[lane] ^ first;
  return window_of(differences) != 0 || history_.find(first) != nullptr;
}

GlobalRaces::Cell GlobalRaces::revisit(Cell cell, Cell visit, bool changes, uint64_t offset) const {
  const bool is_shared = cell.several_blocks != 0 || cell.block != visit.block;
  const bool is_recent = !is_shared && cell.barriers == visit.barriers && barriers_ < most_barriers;
  const uint32_t warp = warp_of(visit.threads);
  const bool in_warp = warp_of(cell.threads) == warp;
  const bool is_ordered =
      cell.threads == visit.threads || (in_warp && (synchronised_warps_ >> warp & 1) != 0);
  const uint32_t rivals = is_shared ? cell.ever : (is_recent && !is_ordered ? cell.lately : 0);

  const bool is_store = visit.lately == written;
  const uint32_t conflicts = rivals & (is_store ? read | (changes ? written : 0) : written);
  if (conflicts != 0) {
    throw Violation("global-memory race: it {} offset {} of a buffer, which {} {}",
                    is_store ? "writes" : "reads", offset,
                    is_shared ? "another block" : "another thread",
                    (conflicts & written) != 0 ? "writes" : "reads")
        .in_lane(static_cast<int>(visit.threads % warp_size));
  }
  if (is_recent) {
    visit.lately |= cell.lately;
    if (cell.threads != visit.threads)
      visit.threads = in_warp ? several_of_warp_0 + warp : several_warps;
  }
  visit.ever |= cell.ever;
  visit.several_blocks = is_shared ? 1 : 0;
  return visit;
}

/// The usual store: to cells of one buffer that nothing has touched. Returns the lanes left over.
template <uint32_t Bytes>
LaneMask GlobalRaces::store_to_fresh_cells(const Request& request, uint64_t lane_0,
                                           uint64_t next_lane) const {
  LaneMask lanes = request.lanes;
  const uint64_t* const addresses = request.addresses;
  const GlobalHistory::Watched* watched = history_.find(addresses[first_lane(lanes)]);
  if (watched == nullptr || Bytes >> watched->cell_bits == 0) return lanes;
  const uint64_t base = watched->buffer.address();
  const uint64_t size = watched->buffer.size();
  const int cell_bits = watched->cell_bits;
  auto* const cells = reinterpret_cast<uint64_t*>(watched->cells.data());
  std::byte* const memory = watched->buffer.data();
  const std::byte* const stored = request.data;
  for (; lanes != 0; lanes &= lanes - 1) {
    const size_t lane = first_lane(lanes);
    const uint64_t offset = addresses[lane] - base;
    if (!fits(offset, Bytes, size)) break;
    const std::span mine(cells + (offset >> cell_bits), Bytes >> cell_bits);
    uint64_t touched = 0;
    for (uint64_t& cell : mine) touched |= std::atomic_ref(cell).load(std::memory_order_relaxed);
    if (touched != 0) break;
    std::memcpy(memory + offset, stored + Bytes * lane, Bytes);
    for (uint64_t& cell : mine)
      std::atomic_ref(cell).store(lane_0 + next_lane * lane, std::memory_order_release);
  }
  return lanes;
}

void GlobalRaces::check_lanes(const Request& request, uint32_t first_thread) const {
  const bool is_store = request.is_store();
  const uint32_t kind = is_store ? written : read;
  const auto lane_0 = std::bit_cast<uint64_t>(Cell{block_, barriers_, first_thread, kind, kind, 0});
  const auto next_lane = std::bit_cast<uint64_t>(Cell{0, 0, 1, 0, 0, 0});
  const GlobalHistory::Watched* watched = nullptr;
  with_constant_size(request, [&](auto bytes) {
    const LaneMask lanes =
        is_store ? store_to_fresh_cells<bytes()>(request, lane_0, next_lane) : request.lanes;
    for_each_lane(lanes, [&](int lane) {
      const uint64_t address = request.addresses[lane];
      if (watched == nullptr || window_of(address ^ watched->buffer.address()) != 0) {
        watched = history_.find(address);
        if (watched == nullptr) return;
      }
      const uint64_t offset = address - watched->buffer.address();
      const uint32_t each = 1U << watched->cell_bits;
      if (!fits(offset, bytes(), watched->buffer.size()) || bytes() < each) return;
      auto* const cells =
          reinterpret_cast<uint64_t*>(watched->cells.data()) + (offset >> watched->cell_bits);
      std::byte* const memory = watched->buffer.data() + offset;
      const std::byte* const stored = request.data + size_t{bytes()} * lane;

      const uint64_t visit = lane_0 + next_lane * lane;
      const uint32_t count = bytes() >> watched->cell_bits;
      uint64_t updated[bytes()];
      for (size_t i = 0; i < count; ++i) {
        const uint64_t cell = std::atomic_ref(cells[i]).load(std::memory_order_acquire);
        updated[i] = visit;
        if (cell == 0) continue;
        const bool changes =
            is_store && std::memcmp(memory + i * each, stored + i * each, each) != 0;
        updated[i] = std::bit_cast<uint64_t>(
            revisit(std::bit_cast<Cell>(cell), std::bit_cast<Cell>(visit), changes, offset));
      }
      // Whoever sees the cells, on another host thread or in the next lane, must see the value.
      if (is_store) std::memcpy(memory, stored, bytes());
      for (size_t i = 0; i < count; ++i)
        std::atomic_ref(cells[i]).store(updated[i], std::memory_order_release);
    });
  });
}

}  // namespace graphc::emulator
