#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "codegen/dim_facts.h"
#include "codegen/function_writer.h"
#include "kernel/anchor.h"
#include "kernel/target.h"

// A schedule maps threads to a function's elements, and writes one variant of its kernel.
namespace graphc {

/// Blocks shrink down to this where there would be too few of them.
inline constexpr int smallest_block = 64;

struct ScheduleRequest {
  const Function& function;
  GpuTarget target;
  int index_bits = 32;
  int block_size = 256;
  /// The most elements that a thread may move with one access; 16 bytes may hold fewer.
  int lanes = 1;
  /// Whether a reduction may keep its row in registers.
  bool resident = true;
  /// Outputs that already hold an input, so that only what differs is written.
  std::vector<InPlace> in_place;

  /// Single elements are asked for only where few runs come, so that the code is quick to compile.
  bool is_compact() const { return lanes == 1; }
};

struct Schedule {
  std::string kind;
  FunctionWriter writer;
  Dim blocks;
  std::array<Dim, 2> threads = {1, 1};
  int most_threads = 0;
  std::vector<Constraint> conditions;
  /// Whether knowing that the innermost dim holds whole vectors could give better code.
  bool wants_alignment = false;
  std::vector<InPlace> in_place;
};

/// One thread for each vector of each output, with tiles for transposes. Takes any function.
Schedule schedule_elementwise(const ScheduleRequest& request);

/// A team of threads for each row of `split`.
Schedule schedule_reduction(const ScheduleRequest& request, const AxisSplit& split);

/// Nothing unless find_reduction_parts takes the function.
std::optional<Schedule> schedule_reductions_side_by_side(const ScheduleRequest& request);

/// The outputs that are a small change to an input which nothing else reads.
std::vector<InPlace> find_in_place_writes(const Function& function);

/// For a function whose one output is a scan.
Schedule schedule_scan(const ScheduleRequest& request);

/// For a function whose one output is a sort.
Schedule schedule_sort(const ScheduleRequest& request);

/// The lanes that make the widest of the large operands move 16 bytes at a time.
int natural_lanes(const Function& function, const std::vector<size_t>& outputs);

/// The nodes that the outputs are computed from, ascending.
std::vector<NodeId> nodes_behind(const Function& function, const std::vector<size_t>& outputs);

/// The nodes whose element at a position is needed for the `roots`' at the same position,
/// descending.
std::vector<NodeId> nodes_read_in_place(const Function& function, const std::vector<NodeId>& roots);

}  // namespace graphc
