#include "emulator/execute/local_memory.h"

#include <algorithm>

#include "emulator/execute/warp_state.h"

namespace graphc::emulator {

void LocalMemory::transfer(const Request& request, uint64_t window) {
  data_.resize(size_t{segment_.size} * warp_size);
  written_.resize(data_.size());
  with_constant_size(request, [&](auto bytes) {
    for_each_lane(request.lanes, [&](int lane) {
      const VariableAccess at = locate(segment_, "local", request, lane, window);
      const size_t index = size_t{segment_.size} * lane + at.in_segment();
      uint8_t* written = &written_[index];
      if (request.is_store()) {
        std::fill_n(written, bytes(), uint8_t{1});
      } else if (!at.variable.is_argument && std::count(written, written + bytes(), 0) != 0) {
        report_unwritten(request, lane, at.place("local"));
      }
      request.move<decltype(bytes)::value>(lane, &data_[index]);
    });
  });
}

}  // namespace graphc::emulator
