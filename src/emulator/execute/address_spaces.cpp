#include "emulator/execute/address_spaces.h"

#include "emulator/execute/global_memory.h"
#include "emulator/execute/local_memory.h"
#include "emulator/execute/traffic.h"
#include "emulator/execute/warp_state.h"

namespace graphc::emulator {
namespace {

Space space_of(uint64_t generic_address) {
  const uint64_t window = window_of(generic_address);
  if (window == shared_window) return Space::shared;
  return window == local_window ? Space::local : Space::global;
}

/// Calls `visit(space, part, window)` for each space that the request's lanes address.
template <typename Visit>
void for_each_space(Space named, const Request& request, Visit visit) {
  if (named != Space::generic) return visit(named, request, 0);
  for (const Space space : {Space::global, Space::shared, Space::local}) {
    Request part = request;
    for_each_lane(request.lanes, [&](int lane) {
      if (space_of(request.addresses[lane]) != space) part.lanes &= ~lane_bits[lane];
    });
    if (part.lanes != 0) visit(space, part, generic_window(space));
  }
}

void announce(const Request& request, const Memory::Observer& observer) {
  for_each_lane(request.lanes, [&](int lane) {
    observer(request.addresses[lane], request.bytes, request.is_store());
  });
}

}  // namespace

void AddressSpaces::transfer_uncounted(Space named, const Request& request, const WarpState& warp) {
  for_each_space(named, request, [&](Space space, const Request& part, uint64_t window) {
    if (space == Space::global) {
      if (global_.observer()) announce(part, global_.observer());
      global_races_.check(part, warp.first_thread);
      transfer_global(part, global_, code_);
    } else if (space == Space::shared) {
      shared_.transfer(part, window, warp.first_thread);
    } else {
      warp.local->transfer(part, window);
    }
  });
}

void AddressSpaces::finish_block() {
  if (traffic_ != nullptr) count_block_sectors(block_sectors_, global_, *traffic_);
}

void AddressSpaces::count(Space named, const Request& request) {
  if (traffic_ == nullptr) return;
  for_each_space(named, request, [&](Space space, const Request& part, uint64_t) {
    if (space == Space::global) count_global_traffic(part, global_, *traffic_, block_sectors_);
    if (space == Space::shared) count_shared_traffic(part, *traffic_);
  });
}

}  // namespace graphc::emulator
