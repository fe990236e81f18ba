#pragma once

#include <vector>

#include "ops/lower_program.h"

namespace graphc {

/// The shapes of the program's inputs and then of its parameters. Each dim is a number or a symbol,
/// and symbols are numbered in order of appearance. Throws InputError for an override that does
/// not fit.
std::vector<Shape> initial_shapes(const Program& program,
                                  const std::vector<ShapeOverride>& overrides);

/// `shapes`, after the constraints that equate one of their symbols with another or with a number.
std::vector<Shape> unify_shapes(std::vector<Shape> shapes,
                                const std::vector<Constraint>& constraints);

}  // namespace graphc
