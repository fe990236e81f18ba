#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "program/program.h"

namespace graphc {

/// One `--shape`. A `*` in the input's name stands for any text.
/// Each dim is a number, a name (equal names are equal dims), or "-1" or "?".
struct ShapeOverride {
  std::string input;
  std::vector<std::string> dims;
};

/// The overrides with each pattern replaced by the `inputs` that it matches. An input that is also
/// named outright keeps that shape. Throws InputError for a pattern that matches nothing.
std::vector<ShapeOverride> expand_patterns(const std::vector<ShapeOverride>& overrides,
                                           const std::vector<std::string>& inputs);

/// The dims of each input of one run, in the program's order.
using InputSizes = std::vector<std::vector<int64_t>>;

struct LoweringOptions {
  std::vector<ShapeOverride> shapes;
  /// Parallel to Program::source_ops, or empty: why a filter leaves each op out ("denied" or
  /// "not_allowed"), or "" if none does.
  std::vector<std::string> exclusions;
  /// Unknown dims stay unknown, but each guess about them (shape/guess.h) is right for these.
  InputSizes example_sizes = {};
};

struct LoweredProgram {
  Graph graph;
  std::vector<std::string> warnings;
  int shape_cache_hits = 0;  ///< Gradient ops with no rule, whose forward op gave their shapes.
};

/// Turns every op into primitives or, failing that, into a step with a reason. Throws InputError
/// for a program that contradicts itself.
LoweredProgram lower_program(const Program& program, const LoweringOptions& options);

}  // namespace graphc
