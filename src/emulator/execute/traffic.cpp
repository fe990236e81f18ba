#include "emulator/execute/traffic.h"

#include <algorithm>
#include <array>

#include "emulator/buffer.h"
#include "emulator/execute/warp_state.h"

namespace graphc::emulator {
namespace {

constexpr uint32_t sector_bytes = 32;
constexpr uint32_t bank_count = 32;
constexpr uint32_t bank_bytes = 4;

/// The different addresses of some lanes, each rounded down to a power of two, in order.
class DistinctAddresses {
public:
  DistinctAddresses(const Request& request, LaneMask lanes, uint64_t unit) {
    for_each_lane(lanes, [&](int lane) { values_[count_++] = request.addresses[lane] & -unit; });
    uint64_t* first = values_.data();
    if (!std::is_sorted(first, first + count_)) std::sort(first, first + count_);
    count_ = std::unique(first, first + count_) - first;
  }

  const uint64_t* begin() const { return values_.data(); }
  const uint64_t* end() const { return values_.data() + count_; }

private:
  std::array<uint64_t, warp_size> values_;
  size_t count_ = 0;
};

}  // namespace

void count_global_traffic(const Request& request, const Memory& memory, Counters& counters,
                          std::vector<uint64_t>& sectors) {
  // Aligned accesses of one size are the same or disjoint, and none straddles a sector.
  const DistinctAddresses addresses(request, request.lanes, request.bytes);
  for (const uint64_t* at = addresses.begin(); at != addresses.end();) {
    const uint64_t first = *at;
    Traffic traffic;
    uint64_t last_sector = ~uint64_t{0};
    for (; at != addresses.end() && window_of(*at) == window_of(first); ++at) {
      traffic.requested_bytes += request.bytes;
      if (*at / sector_bytes == last_sector) continue;
      last_sector = *at / sector_bytes;
      ++traffic.sectors;
      sectors.push_back(last_sector);
    }
    if (!request.is_store()) traffic.loaded_bytes = traffic.requested_bytes;
    if (request.bytes >= 16) traffic.wide_bytes = traffic.requested_bytes;
    if (const Buffer* buffer = memory.find(first)) counters.buffers[buffer->address()] += traffic;
  }
}

void count_block_sectors(std::vector<uint64_t>& sectors, const Memory& memory, Counters& counters) {
  std::ranges::sort(sectors);
  const auto end = std::unique(sectors.begin(), sectors.end());
  for (auto first = sectors.begin(); first != end;) {
    const uint64_t window = window_of(*first * sector_bytes);
    const auto next = std::lower_bound(first, end, (window + window_size) / sector_bytes);
    if (const Buffer* buffer = memory.find(window)) {
      counters.buffers[buffer->address()].block_sectors += next - first;
    }
    first = next;
  }
  sectors.clear();
}

void count_shared_traffic(const Request& request, Counters& counters) {
  // Wider accesses are served half a warp or a quarter at a time, over as many fewer, wider banks.
  const uint32_t unit = std::max(request.bytes, bank_bytes);
  const uint32_t together = bank_count * bank_bytes / unit;
  for (uint32_t first = 0; first < warp_size; first += together) {
    const LaneMask lanes = request.lanes & all_lanes >> (warp_size - together) << first;
    if (lanes == 0) continue;
    std::array<uint32_t, bank_count> demand{};
    for (const uint64_t address : DistinctAddresses(request, lanes, unit)) {
      ++demand[address / bank_bytes % bank_count];
    }
    counters.shared_transactions += *std::max_element(demand.begin(), demand.end());
    ++counters.least_shared_transactions;
  }
}

}  // namespace graphc::emulator
