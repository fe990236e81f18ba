#pragma once

#include <vector>

#include "codegen/ir/expr.h"
#include "graph/node.h"

// The code for one element of each elementwise primitive.
namespace graphc {

/// The type in memory. 16-bit floats are their bits.
ir::Type storage_type(DType dtype);
/// The type in registers, where narrow integers are `int`.
ir::Type register_type(DType dtype);

/// `stored` read from memory, as a value of the register type.
ir::Expr loaded_code(DType dtype, const ir::Expr& stored);
/// A literal with exactly these bits of a `constant`.
ir::Expr constant_code(DType dtype, int64_t bits);
/// The value that `combiner` leaves every other unchanged with.
ir::Expr identity_code(Prim combiner, DType dtype);
ir::Expr cast_code(DType from, DType to, const ir::Expr& operand);
/// `dtype` is that of the last operand. Operands must be names, or otherwise cheap to repeat.
ir::Expr arithmetic_code(Prim prim, DType dtype, const std::vector<ir::Expr>& operands);

/// An element of a product's operand of `dtype`, as the number that is multiplied.
ir::Expr factor_code(const Node& product, DType dtype, const ir::Expr& element);

/// The value that another thread of the warp has, as that intrinsic chooses it by `which`.
ir::Expr shuffled(ir::Intrinsic shuffle, const ir::Expr& value, const ir::Expr& which);

}  // namespace graphc
