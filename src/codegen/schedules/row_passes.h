#pragma once

#include <functional>
#include <map>
#include <vector>

#include "codegen/schedules/team.h"
#include "codegen/value_writer.h"

namespace graphc {

/// A team's passes over its row. It spares each piece of a pass what belongs to the whole row, and
/// keeps in registers what a later pass needs again.
class RowPasses final : private ValueWriter::Source {
public:
  /// Writes the code that finds the team's row, among those of block number `block`. Threads past
  /// the last row take part in every shuffle and barrier, with an empty row.
  RowPasses(const Function& function, const AxisSplit& split, const Team& team, const Expr& block,
            FunctionWriter& writer, ValueWriter& values);

  const Dim& row() const { return row_; }
  const Expr& has_row() const { return has_row_; }
  /// Of the element that a pass is at.
  const Dim& position() const { return stretch_->position; }
  /// Whether every thread has a row, and as many pieces of it as the others.
  bool has_no_gaps() const { return fills_blocks() && fills_team(); }

  /// Computes a value that has an element for each column ahead of the loop over the team's turns.
  void keep_for_all_turns(NodeId id);
  /// Has the block copy such an input to shared memory. A barrier must follow.
  void share_within_block(NodeId input);
  /// For a peeled row, the body is written once more, for the elements at its ends.
  void for_each_piece(const std::function<void()>& write_body);
  /// The most 32-bit registers that a thread keeps of its pieces from any one pass to the next.
  int kept_registers() const;

private:
  struct Kept {
    Expr code;
    int registers = 0;
    size_t first_pass = 0;
    size_t last_pass = 0;
  };
  /// The pieces of the row, or its ends.
  struct Stretch {
    /// It serves every pass, so that a later pass finds what an earlier one computed.
    Dim position;
    std::vector<ir::Scope*> earlier;
    std::map<NodeId, Kept> kept;
  };

  std::optional<Expr> provide(NodeId id, const Dim& position) override;
  std::optional<Dim> source_of_broadcast(const Node& broadcast, const Dim& position) override;
  std::optional<Dim> aligned_start(const Dim& position) override;
  Shape swept_shape() const override { return {split_.row_count(), split_.row_length()}; }

  bool fills_blocks() const;
  bool fills_team() const {
    return !team_.is_peeled && team_.piece_count == team_.size * team_.resident_pieces;
  }
  void peel();
  ir::Stmt open_loop_over_pieces();
  void write_pass(Stretch& stretch, ir::Stmt opened, const std::function<void()>& write_body);
  std::optional<Expr> provide_column(NodeId id, const Dim& position);
  Kept keep(NodeId id, size_t pass, const Expr& code);

  const Function& function_;
  const AxisSplit& split_;
  const Team& team_;
  FunctionWriter& writer_;
  ValueWriter& values_;
  ir::Scope& kernel_;
  Expr block_, has_row_, pieces_, piece_, own_piece_;
  Expr has_end_;  ///< Whether the thread takes an element at an end of a peeled row.
  Dim row_, vector_start_;
  Stretch middle_, ends_;
  std::map<NodeId, Expr> columns_;  ///< A register each, or an array that the block shares.
  Stretch* stretch_ = &middle_;
  ir::Scope* body_ = nullptr;
};

}  // namespace graphc
