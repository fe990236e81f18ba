#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.h"

namespace graphc {

/// Steps in a row that the device runs with no decision by the host, whatever their sizes.
struct Stretch {
  struct Operand {
    enum class Kind : uint8_t {
      fixed,      ///< The model's. The index is its buffer.
      outer,      ///< It lives before or after the stretch.
      temporary,  ///< It lives in the arena.
      flag,       ///< The index is into Timetable::faults.
    };

    Kind kind = Kind::fixed;
    int32_t index = 0;
  };

  struct Task {
    const Step* step = nullptr;
    std::vector<Operand> operands;  ///< The inputs, and then the outputs.
    /// The kernel's in-place variants whose inputs nothing reads afterwards.
    std::vector<const Variant*> in_place;

    const Operand& output(size_t index) const { return operands[step->inputs.size() + index]; }
  };

  struct Outer {
    BufferId buffer = no_buffer;
    bool is_written = false;
  };

  struct Temporary {
    BufferId buffer = no_buffer;
    int32_t first = 0, last = 0;  ///< Tasks.
  };

  std::vector<Task> tasks;
  std::vector<Outer> outers;  ///< In the order of first use, as are the temporaries.
  std::vector<Temporary> temporaries;
  /// The outers from before the stretch that a task would write over, if nobody else holds them.
  std::vector<int32_t> donors;
  std::vector<int32_t> faults;  ///< Indices into Timetable::faults.
  std::vector<Symbol> symbols;  ///< All that its sizes depend on.
};

struct FaultSite {
  const Step* step = nullptr;
  const IndexFault* fault = nullptr;
};

/// What a stretch needs to know of the plan around it.
struct StretchSurroundings {
  const Plan& plan;
  size_t architecture;
  const std::vector<bool>& is_fixed;
  /// For each buffer, the step after which its block is done with it; null if there is none.
  const std::vector<const Step*>& last_user;
  std::vector<FaultSite>& faults;  ///< Gains those of the stretch.
};

Stretch make_stretch(const std::vector<const Step*>& steps, const StretchSurroundings& around);

/// Appends the symbols that a kernel, a product or a convolution needs. Some may repeat.
void collect_step_symbols(const Plan& plan, const Step& step, std::vector<Symbol>& symbols);

}  // namespace graphc
