#pragma once

#include <functional>
#include <vector>

#include "runtime/stretch.h"

namespace graphc {

struct Stage;

struct StageBlock {
  std::vector<Stage> stages;
  std::vector<BufferId> kept;  ///< Its own buffers that are still held at its end.
};

/// A stretch, or one step that the host takes.
struct Stage {
  const Step* step = nullptr;  ///< Null for a stretch.
  size_t stretch = 0;
  std::vector<StageBlock> blocks;
  std::vector<BufferId> dead_on_entry;  ///< Inputs that no block reads, nor any later step.
  std::vector<BufferId> dead;           ///< What nothing reads afterwards.
};

/// A plan's steps as the runtime takes them, whatever the sizes. It points into the plan.
struct Timetable {
  StageBlock root;
  std::vector<Stretch> stretches;
  std::vector<FaultSite> faults;  ///< Those in stretches.
};

/// Steps whose outputs are fixed have run already, and are left out.
Timetable make_timetable(const Plan& plan, size_t architecture, const std::vector<bool>& is_fixed,
                         const std::function<bool(const Step&)>& joins_stretch);

}  // namespace graphc
