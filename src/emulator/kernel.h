#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/counters.h"
#include "emulator/memory.h"
#include "support/error.h"

namespace graphc::emulator {

/// A kernel broke a rule, or uses PTX that the emulator does not know.
/// The message names the kernel and, where there is one, the PTX line and the thread.
class Fault : public InternalError {
public:
  explicit Fault(const std::string& message) : InternalError("{}", message) {}
};

struct Dim3 {
  uint64_t x = 1;
  uint64_t y = 1;
  uint64_t z = 1;

  uint64_t volume() const { return x * y * z; }
};

/// A scalar kernel argument, in the low `bytes` of `bits`. The size must be the parameter's.
struct Argument {
  uint64_t bits = 0;
  uint32_t bytes = 8;
};

struct Launch {
  Dim3 grid;
  Dim3 block;
  std::vector<Argument> arguments;
  uint32_t dynamic_shared_bytes = 0;
};

struct RunOptions {
  static constexpr uint64_t all = std::numeric_limits<uint64_t>::max();

  int threads = 0;  ///< Host threads; 0 means the usable cores, or one for a small launch.
  bool count_traffic = false;
  /// For counting other compilers' kernels, in which several threads may store one value.
  bool allow_shared_races = false;

  // Only the blocks in [first_block, end_block) run, and at most `sampled_blocks` of those, spread
  // over the range. Blocks are numbered with x fastest.
  uint64_t first_block = 0;
  uint64_t end_block = all;
  uint64_t sampled_blocks = all;
};

struct Code;

/// One entry of a PTX module, decoded once. Copies are cheap, and run() is thread-safe.
class Kernel {
public:
  /// Throws Fault for any instruction, modifier or directive that the emulator does not know.
  Kernel(std::string_view name, std::string_view ptx);

  const std::string& name() const;
  std::vector<uint32_t> parameter_sizes() const;

  /// Runs the launch to its end with every check on. Throws Fault.
  Counters run(const Launch& launch, Memory& memory, const RunOptions& options = {}) const;

private:
  std::shared_ptr<const Code> code_;
};

}  // namespace graphc::emulator
