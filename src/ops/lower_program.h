#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "program/program.h"

namespace graphc {

/// One `--shape`. Each dim is a number, a name (equal names are equal dims), or "-1" or "?".
struct ShapeOverride {
  std::string input;
  std::vector<std::string> dims;
};

struct LoweringOptions {
  std::vector<ShapeOverride> shapes;
  /// Parallel to Program::source_ops, or empty: why a filter leaves each op out ("denied" or
  /// "not_allowed"), or "" if none does.
  std::vector<std::string> exclusions;
};

struct LoweredProgram {
  Graph graph;
  std::vector<std::string> warnings;
  int shape_cache_hits = 0;
};

/// Turns every op into primitives or, failing that, into a step with a reason. Throws InputError
/// for a program that contradicts itself.
LoweredProgram lower_program(const Program& program, const LoweringOptions& options);

}  // namespace graphc
