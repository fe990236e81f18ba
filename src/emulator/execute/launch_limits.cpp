#include "emulator/execute/launch_limits.h"

#include <functional>
#include <numeric>

#include "emulator/occupancy.h"
#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

constexpr Dim3 largest_grid = {0x7fffffff, 65535, 65535};
constexpr Dim3 largest_block = {1024, 1024, 64};
constexpr uint64_t most_threads = 1024;
constexpr uint32_t most_static_shared_bytes = 48 * 1024;
// Recent drivers allow more, but not all that can run a kernel do.
constexpr uint32_t most_parameter_bytes = 4096;

[[noreturn]] void refuse(const Code& code, const std::string& reason) {
  throw Violation("a GPU would refuse the launch: {}", reason).on_line(code.line);
}

std::string describe(const Dim3& extent) {
  return fmt::format("({}, {}, {})", extent.x, extent.y, extent.z);
}

void check_extent(const Code& code, std::string_view what, const Dim3& extent, const Dim3& limit) {
  const auto within = [](uint64_t size, uint64_t most) { return size >= 1 && size <= most; };
  if (!within(extent.x, limit.x) || !within(extent.y, limit.y) || !within(extent.z, limit.z)) {
    refuse(code, fmt::format("the {} is {}, and must be from (1, 1, 1) to {}", what,
                             describe(extent), describe(limit)));
  }
}

void check_threads(const Code& code, const Dim3& block) {
  const uint64_t bound = std::accumulate(code.most_threads.begin(), code.most_threads.end(),
                                         uint64_t{1}, std::multiplies());
  const uint64_t limit = code.most_threads.empty() ? most_threads : std::min(bound, most_threads);
  if (block.volume() > limit) {
    refuse(code,
           fmt::format("the block has {} threads, and the limit is {}", block.volume(), limit));
  }
  if (code.required_threads.empty()) return;
  std::vector<uint64_t> required = code.required_threads;
  required.resize(3, 1);
  if (required != std::vector{block.x, block.y, block.z}) {
    refuse(code, fmt::format("the block is {}, and the kernel requires {}", describe(block),
                             describe({required[0], required[1], required[2]})));
  }
}

void check_arguments(const Code& code, const std::vector<Argument>& arguments) {
  const std::vector<uint32_t>& sizes = code.parameter_sizes;
  if (arguments.size() != sizes.size()) {
    refuse(code,
           fmt::format("it has {} arguments for {} parameters", arguments.size(), sizes.size()));
  }
  uint32_t total = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (arguments[i].bytes != sizes[i]) {
      refuse(code, fmt::format("argument {} has {} bytes, and its parameter has {}", i,
                               arguments[i].bytes, sizes[i]));
    }
    total = (total + sizes[i] - 1) / sizes[i] * sizes[i] + sizes[i];
  }
  if (total > most_parameter_bytes) {
    refuse(code, fmt::format("the parameters take {} bytes, and the limit is {}", total,
                             most_parameter_bytes));
  }
}

void check_shared_memory(const Code& code, uint32_t dynamic_bytes) {
  uint64_t total = 0;
  for (const Variable& variable : code.shared.variables) total += variable.size;
  if (total > most_static_shared_bytes) {
    refuse(code, fmt::format("it needs {} bytes of shared memory, and the limit is {}", total,
                             most_static_shared_bytes));
  }
  const uint64_t limit =
      code.capability ? most_shared_bytes(*code.capability) : most_static_shared_bytes;
  if (total + dynamic_bytes > limit) {
    refuse(code, fmt::format("it needs {} bytes of static and dynamic shared memory, and the "
                             "limit is {}",
                             total + dynamic_bytes, limit));
  }
}

}  // namespace

void check_launch(const Code& code, const Launch& launch) {
  check_extent(code, "grid", launch.grid, largest_grid);
  check_extent(code, "block", launch.block, largest_block);
  check_threads(code, launch.block);
  check_arguments(code, launch.arguments);
  check_shared_memory(code, launch.dynamic_shared_bytes);
}

}  // namespace graphc::emulator
