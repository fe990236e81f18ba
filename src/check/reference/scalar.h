#pragma once

#include <array>

#include "check/reference/array.h"
#include "graph/primitive.h"

namespace graphc::reference {

using Operands = std::array<Cell, 3>;

/// An elementwise primitive at its types.
struct ScalarOp {
  Prim prim;
  DType operand;  ///< Of the last operand, which only a select's condition differs from.
  DType result;
};

/// A float result is computed in double and then rounded to its dtype, so that floors, comparisons
/// and overflows fall as they do in float32 arithmetic.
Cell compute(const ScalarOp& op, const Operands& operands);

/// The result of an arithmetic primitive or a comparison (as 0 or 1), before rounding.
double apply_to_reals(Prim prim, double a, double b, double c);

}  // namespace graphc::reference
