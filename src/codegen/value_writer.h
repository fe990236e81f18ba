#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/function_writer.h"
#include "graph/function.h"
#include "kernel/axis_split.h"

namespace graphc {

/// Writes the code that gives any node's element at any position, by asking for its operands' at
/// the positions that it maps to. That alone is a correct kernel for every key, since a reduction
/// can be a loop in one thread. Schedules make it fast: they choose the positions, and put values
/// that threads computed together into the scopes.
class ValueWriter {
public:
  using Level = Code::Level;

  /// One pass of a reduction schedule over a row.
  struct RowPass {
    const AxisSplit* split = nullptr;
    Dim row;
    Dim position;
    Scope* body = nullptr;    ///< Runs for each piece of the row.
    Scope* kernel = nullptr;  ///< Where the values go that are the same for the whole row.
    /// If the row stays in registers: the number of pieces, counted by `k`, and the earlier passes.
    int pieces = 0;
    std::vector<Scope*> earlier;
  };

  /// How well the loads suited the lanes.
  struct LoadCounts {
    int vector = 0;
    int scattered = 0;        ///< Lane by lane.
    int scattered_large = 0;  ///< Of those, from inputs about as large as what is swept.

    /// Then one element for each thread coalesces better.
    bool lanes_scatter() const { return scattered_large > vector; }
  };

  ValueWriter(const Function& function, FunctionWriter& writer);

  Code value(NodeId id, const Dim& position);
  /// Computes and stores an output. With lanes, `position` must be an aligned vector.
  void store(size_t output, const Dim& position);

  void set_row_pass(std::optional<RowPass> pass) { pass_ = std::move(pass); }
  /// The most 32-bit registers that a thread keeps from any one pass to the next.
  int kept_registers() const;
  const LoadCounts& load_counts() const { return load_counts_; }

private:
  /// A variable that nested scopes assign to, and how to open those scopes.
  struct Slot {
    Code code;
    bool inside_lanes = false;
    int lanes = 1;
  };
  /// `index - start` as a new variable, which lies in [0, extent) where `test` holds.
  struct Shifted {
    Dim index;
    Code test;
  };

  /// A value that stays in registers.
  struct Kept {
    Code code;
    int registers = 0;
    size_t first_pass = 0;
    size_t last_pass = 0;
  };

  const Node& node(NodeId id) const { return function_.nodes[id]; }
  Code compute(NodeId id, const Dim& position);
  std::optional<Code> from_row_pass(NodeId id, const Dim& position);
  Kept keep(NodeId id, size_t pass, const Code& code);
  Code load(NodeId id, const Dim& position);
  Code elementwise(NodeId id, const Dim& position);
  std::optional<Dim> vector_start(const Dim& position);

  // In value_movement.cpp.
  Code moved(NodeId id, const Dim& position);
  Dim broadcast_position(const Node& broadcast, const Dim& position);
  Dim slice_position(const Node& slice, const Dim& position);
  Dim gather_position(const Node& gather, const Dim& position);
  Code concatenated(NodeId id, const Dim& position);
  Code inserted(NodeId id, const Dim& position);
  Code padded_at_end(NodeId id, const Dim& position, const Dim& start);
  Code serial_reduction(NodeId id, const Dim& position);
  Shifted shift(const Dim& index, const Dim& start, const Dim& extent, int64_t step = 1);
  Slot declare_slot(NodeId id, const Dim& position, bool lanes_differ, const Code& initial = {});
  void open_for(const Slot& slot, std::string header);
  void assign(const Slot& slot, const std::string& expression);

  const Function& function_;
  FunctionWriter& writer_;
  std::optional<RowPass> pass_;
  std::map<NodeId, Kept> kept_;
  LoadCounts load_counts_;
};

}  // namespace graphc
