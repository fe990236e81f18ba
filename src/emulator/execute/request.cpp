#include "emulator/execute/request.h"

#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

std::string describe(const Request& request) {
  const char* action = request.is_atomic()  ? "atomic update"
                       : request.is_store() ? "write"
                                            : "read";
  return fmt::format("{} of {} byte{}", action, request.bytes, request.bytes == 1 ? "" : "s");
}

std::string describe(const Place& place) {
  const std::string holder = place.name.empty()
                                 ? fmt::format("a {} buffer", place.space)
                                 : fmt::format("{} variable {}", place.space, place.name);
  return fmt::format("offset {} of {} of {} bytes", static_cast<int64_t>(place.offset), holder,
                     place.size);
}

}  // namespace

void report_wild_address(const Request& request, int lane, std::string_view space) {
  throw Violation("out-of-bounds {} at {} address {:#x}, where nothing is allocated",
                  describe(request), space, request.addresses[lane])
      .in_lane(lane);
}

void report_bad_offset(const Request& request, int lane, const Place& place) {
  const bool inside = place.offset < place.size && place.size - place.offset >= request.bytes;
  throw Violation("{} {} at {}", inside ? "misaligned" : "out-of-bounds", describe(request),
                  describe(place))
      .in_lane(lane);
}

void report_unwritten(const Request& request, int lane, const Place& place) {
  throw Violation("{} that nothing wrote, at {}", describe(request), describe(place)).in_lane(lane);
}

}  // namespace graphc::emulator
