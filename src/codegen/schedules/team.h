#pragma once

#include "codegen/schedules/schedule.h"
#include "kernel/axis_split.h"

namespace graphc {

/// The threads that reduce one row together.
///
/// Where a row is contiguous, a team lies along threadIdx.x and lanes run along the row: several
/// teams to a warp for short rows, up to a whole block for long ones. Where rows are columns of
/// memory, a team lies along threadIdx.y and lanes run over neighbouring rows.
struct Team {
  bool along_x = true;
  int lanes = 1;
  Dim size;
  Dim teams_per_block;
  Dim team_count;   ///< Rows, or vectors of rows.
  Dim piece_count;  ///< In a row: vectors, or elements.
  /// How many pieces each thread holds; 0 if the row is streamed.
  int resident_pieces = 0;
  /// The last so many of those wait in shared memory, for want of registers.
  int shared_pieces = 0;
  int most_threads = 0;
  /// Rows need not start on a vector. The pieces are then the whole vectors inside a row, which may
  /// be one fewer than `piece_count`, and the elements at both ends are taken singly.
  bool is_peeled = false;
  /// How many rows it takes, one after another.
  int turns = 1;
  /// A block's peeled rows are `lanes` apart. They then start equally far from a vector, so that
  /// one copy of a norm's scale in shared memory is aligned for them all.
  bool shares_columns = false;

  Expr member() const { return ir::thread_index(along_x ? 'x' : 'y'); }
  Expr size_code() const;
  /// How many values an accumulator has.
  int accumulator_lanes() const { return along_x ? 1 : lanes; }
  int register_pieces() const { return resident_pieces - shared_pieces; }
  /// The teams that are dealt out to blocks together, and the number of blocks in all.
  Dim teams_in_round() const { return teams_per_block * turns * (shares_columns ? lanes : 1); }
  Dim block_count() const;
  /// The registers that a thread can spare for the row without spilling.
  int register_budget() const;
};

/// With `resident`, nothing if the row is known to be too long to be held.
std::optional<Team> choose_team(const AxisSplit& split, int lanes, const ScheduleRequest& request,
                                bool resident);

/// The same team as a whole block, for a row of known length.
std::optional<Team> as_whole_block(Team team, int block_size, bool resident);

/// Writes the code after which every member has the whole team's total in `total`, combined in
/// the same order on every run. That is a variable, or an array's element for the lane.
void write_team_total(const Team& team, const Expr& total, Prim combiner, DType dtype,
                      FunctionWriter& writer);

}  // namespace graphc
