#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "emulator/counters.h"

// A decoded kernel. Each PTX instruction has become one or a few steps, each of which works on all
// 32 lanes of a warp. Calls are inlined, and guards have become branches.
namespace graphc::emulator {

constexpr int warp_size = 32;

using LaneMask = uint32_t;
constexpr LaneMask all_lanes = ~LaneMask{0};

/// A register's place in a warp's register file: a number while decoding, and then a byte offset.
/// A wide row has 64 bits a lane. Any other has 32, of which a narrower type uses the low ones and
/// a predicate holds 0 or 1.
using Row = uint32_t;

constexpr uint32_t row_bytes(bool wide) { return warp_size * (wide ? 8 : 4); }

enum class Space : uint8_t { generic, global, shared, local };

struct Step;
struct WarpState;

/// Writes every lane of its results, idle ones too. The warp puts back those that matter.
using Handler = void (*)(const Step&, WarpState&);

struct Step {
  Handler execute = nullptr;
  std::array<Row, 4> results{};
  std::array<Row, 10> sources{};
  uint8_t result_count = 0;
  uint8_t source_count = 0;
  bool wide_results = false;
  /// Whether other blocks read a result, so that idle lanes must keep their old value.
  bool outlives_block = false;
  Space space = Space::generic;  ///< Of a memory access.
  int line = 0;
  Handler wrapped = nullptr;  ///< What `execute` calls, if it only sets the scene.
};

using BlockId = uint32_t;
constexpr BlockId kernel_end = std::numeric_limits<BlockId>::max();

struct BasicBlock {
  /// Who must have arrived before any thread may enter.
  enum class Gate { none, warp_members, whole_block };

  Gate gate = Gate::none;
  Row members = 0;  ///< The lane masks of a warp_members gate.
  int line = 0;     ///< Of the gate.

  std::vector<Step> steps;
  Work work;  ///< Of one thread, in the PTX instructions that the steps stand for.

  bool is_conditional = false;
  Row condition = 0;
  BlockId taken = kernel_end;  ///< For the lanes whose condition holds.
  BlockId next = kernel_end;   ///< For all the others.
};

/// A row that is filled before the kernel starts, and only read by it.
struct Preset {
  enum Source { constant, parameter, grid_size, block_size, block_index, thread_index, lane_index };

  Source source = constant;
  uint64_t value = 0;  ///< The constant, the parameter's number, or the axis.
  bool wide = false;
  Row row = 0;
};

struct Variable {
  std::string name;
  uint32_t offset = 0;  ///< In its segment's storage.
  uint32_t size = 0;
  /// A call's argument or result, whose padding may be copied without having been written.
  bool is_argument = false;
};

/// The variables of one state space. Number i is at variable_address(i).
struct Segment {
  std::vector<Variable> variables;
  uint32_t size = 0;
};

/// What a kernel does through a pointer.
struct PointerUse {
  uint32_t narrowest_access = 32;
  bool is_stored_to = false;

  PointerUse joined(PointerUse other) const {
    return {std::min(narrowest_access, other.narrowest_access), is_stored_to || other.is_stored_to};
  }
  bool operator==(const PointerUse&) const = default;
};

struct Code {
  std::string name;
  std::string ptx;
  int line = 0;                   ///< Of the entry.
  std::optional<int> capability;  ///< The number in `.target sm_80`.
  std::vector<uint32_t> parameter_sizes;
  std::vector<PointerUse> parameter_uses;
  std::vector<uint64_t> most_threads;
  std::vector<uint64_t> required_threads;

  /// The entry first, and a block before those that it leads to, loops aside.
  std::vector<BasicBlock> blocks;
  std::vector<Preset> presets;
  uint32_t register_bytes = 0;

  Segment shared;
  /// Which of the shared variables is sized by the launch. Every `extern` array names that one.
  std::optional<size_t> dynamic_shared;
  Segment local;
  Segment constants;
  std::vector<std::byte> constant_data;

  uint32_t narrowest_shared_access = 16;
  bool has_global_atomics = false;
  bool has_fences = false;
};

}  // namespace graphc::emulator
