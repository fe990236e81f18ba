#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runtime/arena.h"
#include "runtime/model.h"

namespace graphc {

/// A stretch at one set of sizes: every expression evaluated, every variant chosen and every
/// temporary placed. Only the addresses of the arena and the outers are left open.
struct Instance {
  struct Action {
    int32_t task = 0;
    bool is_on_host = false;  ///< A product or a convolution that no library runs.
    Command command;
    /// For a library, the task's operands that its arguments point to.
    std::array<int, 3> operands = {0, 1, 2};
  };

  struct Outer {
    uint64_t bytes = 0;
    int32_t source = -1;  ///< The outer whose memory it takes over.
  };

  struct Recording {
    std::unique_ptr<CommandGraph> graph;
    std::vector<DeviceAddress> addresses;  ///< With which its commands stand.
  };

  /// The values of the stretch's symbols, and then whether each of its donors is free to take.
  std::vector<int64_t> key;
  std::vector<Action> actions;
  std::vector<Outer> outers;
  std::vector<ArenaSlot> slots;      ///< For each temporary.
  std::vector<int32_t> slot_of;      ///< Its own, unless it takes over another's memory.
  std::vector<int64_t> fault_sizes;  ///< For each of the stretch's faults.
  uint64_t arena_bytes = 0;
  uint64_t workspace_bytes = 0;
  int64_t launches = 0;
  int64_t host_steps = 0;
  int64_t reuses = 0;

  bool has_run = false;
  bool can_record = true;
  std::vector<Recording> recordings;
};

/// Fills in an instance from its key. One that served other sizes before keeps its capacity.
void prepare_instance(const Model& model, const Stretch& stretch, const Sizes& sizes, Queue& queue,
                      Instance& instance);

}  // namespace graphc
