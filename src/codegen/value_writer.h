#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/function_writer.h"
#include "graph/function.h"

namespace graphc {

/// The kernel's pointer to the function's input or output with this number.
Expr input_pointer(const Function& function, size_t input);
Expr output_pointer(const Function& function, size_t output);

/// Writes the code that gives any node's element at any position, by asking for its operands' at
/// the positions that it maps to. That alone is a correct kernel for every key, since a reduction
/// or a product can be a loop in one thread. Schedules make it fast: they choose the positions, and
/// put values that threads computed together into the scopes.
class ValueWriter {
public:
  /// A schedule's say in how values are found.
  class Source {
  public:
    virtual ~Source() = default;
    /// The value, if the schedule has it by other means than computing it here.
    virtual std::optional<Expr> provide(NodeId id, const Dim& position) = 0;
    /// Where the broadcast reads its operand, if the schedule has a name for that.
    virtual std::optional<Dim> source_of_broadcast(const Node& broadcast, const Dim& position) = 0;
    /// Where the lanes start, if the schedule knows of an alignment that the position hides.
    virtual std::optional<Dim> aligned_start(const Dim&) { return std::nullopt; }
    /// The elements that the threads go over.
    virtual Shape swept_shape() const = 0;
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

  Expr value(NodeId id, const Dim& position);
  /// Computes and stores an output. With lanes, it is one access if `position` is an aligned
  /// vector.
  void store(size_t output, const Dim& position);

  /// Stores only what an insert or a scatter_last changes, in an output that holds the rest. An
  /// insert's position is one of its patch. A scatter's lanes must lie in one layer.
  void store_change(size_t output, const Node& change, const Dim& position);

  /// Null for none.
  void set_source(Source* source) { source_ = source; }
  const LoadCounts& load_counts() const { return load_counts_; }

  /// Where a broadcast, transpose, slice, window or gather reads its first operand.
  Dim source_position(NodeId id, const Dim& position);
  /// Where the lanes' elements start, if they are neighbours and aligned.
  std::optional<Dim> vector_start(const Dim& position);

  /// A position in an operand that covers only part of a result, and the test that it is in there.
  struct Within {
    Dim position;
    Expr test;  ///< Nothing if it always is.
  };
  /// For each operand of a concat.
  std::vector<Within> within_parts(const Node& concat, const Dim& position);
  Within within_patch(const Node& insert, const Dim& position);

private:
  /// A variable that nested scopes assign to, and how to open those scopes.
  struct Slot {
    Expr code;
    bool inside_lanes = false;
    int lanes = 1;
  };

  const Node& node(NodeId id) const { return function_.nodes[id]; }
  Expr compute(NodeId id, const Dim& position);
  Expr generated(NodeId id, const Dim& position);
  Expr load(NodeId id, const Dim& position);
  Expr elementwise(NodeId id, const Dim& position);
  std::optional<Expr> half_arithmetic(const Node& cast, const Dim& position);
  Expr before_widening(NodeId id, Dim position);
  void write_out(size_t output, const Dim& position, const Expr& code);

  // In value_positions.cpp.
  Dim shortened(NodeId id, const Dim& position);
  Dim broadcast_position(const Node& broadcast, const Dim& position);
  Dim window_position(const Node& window, const Dim& position);
  Dim slice_position(const Node& slice, const Dim& position);
  Dim gather_position(const Node& gather, const Dim& position);
  /// `index - start` as a new variable, which lies in [0, extent) where the test holds.
  Within shift(const Dim& index, const Dim& start, const Dim& extent, int64_t step = 1);

  // In value_branches.cpp.
  Expr moved(NodeId id, const Dim& position);
  Expr concatenated(NodeId id, const Dim& position);
  Expr inserted(NodeId id, const Dim& position);
  Expr padded_at_end(NodeId id, const Dim& position, const Dim& start);
  Expr serial_reduction(NodeId id, const Dim& position);
  Expr serial_product(NodeId id, const Dim& position);
  Slot declare_slot(NodeId id, const Dim& position, bool lanes_differ, const Expr& initial = {});
  void open_for(const Slot& slot, ir::Stmt::What header);
  /// Opens a loop from 0 up to `count`, and returns its variable as an index below `extent`.
  Dim open_steps(const Slot& slot, const Dim& count, const Dim& extent, bool unrolled);

  // In value_indexing.cpp.
  Expr checked(NodeId id, const Dim& position);
  Expr searched(NodeId id, const Dim& position);
  Expr serial_sort(NodeId id, const Dim& position);
  Expr scattered(NodeId id, const Dim& position);
  /// The items that a scatter takes in at a position. There are none unless `first < end`.
  struct ItemRange {
    Expr first, end;
  };
  ItemRange items_at(const Node& scatter, const Dim& position);
  Expr item_at(const Node& scatter, const Dim& position, const Dim& item);

  const Function& function_;
  FunctionWriter& writer_;
  Source* source_ = nullptr;
  LoadCounts load_counts_;
};

}  // namespace graphc
