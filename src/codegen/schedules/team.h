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
  /// How many pieces each thread holds in registers; 0 if the row is streamed.
  int resident_pieces = 0;
  int most_threads = 0;

  const char* member() const { return along_x ? "threadIdx.x" : "threadIdx.y"; }
  std::string size_code() const;
  /// How many values an accumulator has.
  int accumulator_lanes() const { return along_x ? 1 : lanes; }
  /// The registers that a thread can spare for the row without spilling.
  int register_budget() const;
};

/// With `resident`, nothing if the row is known to be too long for registers.
std::optional<Team> choose_team(const AxisSplit& split, int lanes, int block_size, bool resident);

/// Writes the code after which every member has the whole team's total in the variable `name`,
/// combined in the same order on every run.
void write_team_total(const Team& team, const std::string& name, Prim combiner, DType dtype,
                      FunctionWriter& writer);

}  // namespace graphc
