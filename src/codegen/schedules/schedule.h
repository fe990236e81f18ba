#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "codegen/function_writer.h"
#include "graph/function.h"

// A schedule maps threads to a function's elements, and writes one variant of its kernel.
namespace graphc {

struct ScheduleRequest {
  const Function& function;
  int index_bits = 32;
  int block_size = 256;
  /// The most elements that a thread may move with one access.
  int lanes = 1;
  /// Whether a reduction may keep its row in registers.
  bool resident = true;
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
};

/// One thread for each vector of each output, with tiles for transposes. Takes any function.
Schedule schedule_elementwise(const ScheduleRequest& request);

/// A team of threads for each row. Nothing unless all reductions have the same rows, and each
/// output has an element for each row or for each element of the rows.
std::optional<Schedule> schedule_reduction(const ScheduleRequest& request);

/// Nothing unless the one output is a scan.
std::optional<Schedule> schedule_scan(const ScheduleRequest& request);

/// The lanes that make the widest of the large operands move 16 bytes at a time.
int natural_lanes(const Function& function, const std::vector<size_t>& outputs);

/// The nodes that the outputs are computed from, ascending.
std::vector<NodeId> nodes_behind(const Function& function, const std::vector<size_t>& outputs);

/// The nodes whose element at a position is needed for the `roots`' at the same position,
/// descending.
std::vector<NodeId> nodes_read_in_place(const Function& function, const std::vector<NodeId>& roots);

}  // namespace graphc
