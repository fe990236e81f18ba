#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace graphc {

// The primitives and what they mean.
//
// Operands of an elementwise primitive have the result's shape. Arithmetic never happens in
// float16 or bfloat16: those are only stored, moved, selected and cast. Floats follow IEEE 754.
// Integers wrap at their own width. Rank 0 and empty tensors are ordinary.
//
// X(name, family, operand count or -1 for any)
// clang-format off
#define GRAPHC_PRIMITIVES(X) \
  /* A value from outside: a program input, a parameter, a loop value or a kernel argument. */ \
  X(input, external, 0) \
  /* A table of constants, Graph::literals[bits]. */ \
  X(literal, external, 0) \
  /* Every element is `bits`: a double's for floats, otherwise an int64's. */ \
  X(constant, generator, 0) \
  /* int64. Every element is dims[0]. */ \
  X(size, generator, 0) \
  /* int64. Each element is its own index along axis ints[0]. */ \
  X(iota, generator, 0) \
  /* Follows round_to, wrap_to and truncate_to. float64 narrows through float32. */ \
  X(cast, elementwise, 1) \
  X(neg, elementwise, 1) X(abs, elementwise, 1) \
  /* Floats only. `round` goes to the nearest even number. */ \
  X(floor, elementwise, 1) X(ceil, elementwise, 1) X(round, elementwise, 1) \
  X(trunc, elementwise, 1) X(sqrt, elementwise, 1) X(rsqrt, elementwise, 1) \
  X(exp, elementwise, 1) X(expm1, elementwise, 1) X(log, elementwise, 1) \
  X(log1p, elementwise, 1) X(log2, elementwise, 1) X(log10, elementwise, 1) \
  X(sin, elementwise, 1) X(cos, elementwise, 1) X(tan, elementwise, 1) \
  X(asin, elementwise, 1) X(acos, elementwise, 1) X(atan, elementwise, 1) \
  X(sinh, elementwise, 1) X(cosh, elementwise, 1) X(tanh, elementwise, 1) \
  X(asinh, elementwise, 1) X(acosh, elementwise, 1) X(atanh, elementwise, 1) \
  X(erf, elementwise, 1) X(lgamma, elementwise, 1) \
  X(pow, elementwise, 2) X(atan2, elementwise, 2) X(copysign, elementwise, 2) \
  /* a * b + c with one rounding. Nothing else is ever contracted. */ \
  X(fma, elementwise, 3) \
  X(add, elementwise, 2) X(sub, elementwise, 2) X(mul, elementwise, 2) \
  /* As in C: integers round towards zero, and `rem` (fmod for floats) has the dividend's sign. \
     An integer divisor of 0 gives 0, and one of -1 wraps. */ \
  X(div, elementwise, 2) X(rem, elementwise, 2) \
  /* A NaN in either operand gives NaN. Which of -0 and +0 wins is open. Bools are allowed. */ \
  X(max, elementwise, 2) X(min, elementwise, 2) \
  /* Give bool. All but `ne` are false for NaN. */ \
  X(eq, elementwise, 2) X(ne, elementwise, 2) X(lt, elementwise, 2) X(le, elementwise, 2) \
  /* Integers and bools. */ \
  X(bit_not, elementwise, 1) X(bit_and, elementwise, 2) X(bit_or, elementwise, 2) \
  X(bit_xor, elementwise, 2) \
  /* `shr` keeps the sign. A count outside [0, width) shifts every bit out. */ \
  X(shl, elementwise, 2) X(shr, elementwise, 2) \
  /* (condition, if true, if false) */ \
  X(select, elementwise, 3) \
  /* The same elements in the same row-major order. */ \
  X(reshape, movement, 1) \
  /* Same rank. At run time each of the operand's dims is the result's or 1. */ \
  X(broadcast, movement, 1) \
  /* Result axis k is operand axis ints[k]. */ \
  X(transpose, movement, 1) \
  /* On each axis k, result index i reads dims[k] + i * ints[k]. A step may be negative. */ \
  X(slice, movement, 1) \
  /* (background, patch): the background, with the patch where a `slice` with these dims and \
     positive ints would read it. Padding is an insert into a constant. */ \
  X(insert, movement, 2) \
  /* Along axis ints[0]. */ \
  X(concat, movement, -1) \
  /* Sliding windows on axis ints[0]. The result has one more axis, the last; index i on the \
     axis and j on the last reads i * ints[1] + j * ints[2]. */ \
  X(window, movement, 1) \
  /* (table, indices...): the table's index on axis k is the result's index on axis ints[k], or, \
     where that is -1, the element of the next index operand, clamped into range. Index operands \
     are int32 or int64 and have the result's shape. */ \
  X(gather, movement, -1) \
  /* Over the ascending axes `ints`, which stay with extent 1, in any fixed order. Over nothing \
     they give 0, 1, the lowest value (-inf) and the highest. */ \
  X(reduce_sum, reduction, 1) X(reduce_prod, reduction, 1) \
  X(reduce_max, reduction, 1) X(reduce_min, reduction, 1) \
  /* Inclusive and forwards, along axis ints[0]. */ \
  X(scan_sum, scan, 1) X(scan_prod, scan, 1) X(scan_max, scan, 1) X(scan_min, scan, 1) \
  /* [batch..., M, K] times [batch..., K, N]. 16-bit floats are summed in float32. */ \
  X(matmul, step, 2) \
  /* An op that stays whole, Graph::calls[bits]. This and the next two have `result` nodes. */ \
  X(call, step, -1) \
  /* (condition): runs the first or second block of Graph::calls[bits]. */ \
  X(branch, step, 1) \
  /* (condition, values...): the block yields the next condition and the next values. */ \
  X(loop, step, -1) \
  /* Reads a small integer tensor to the host: its elements become the symbols `dims`. */ \
  X(read, step, 1) \
  /* Result number `bits` of its operand. */ \
  X(result, external, 1)
// clang-format on

enum class Prim : uint8_t {
#define GRAPHC_ENUMERATOR(name, family, arity) name,
  GRAPHC_PRIMITIVES(GRAPHC_ENUMERATOR)
#undef GRAPHC_ENUMERATOR
};

enum class Family : uint8_t { external, generator, elementwise, movement, reduction, scan, step };

std::string_view prim_name(Prim prim);
std::optional<Prim> prim_from_name(std::string_view name);
Family family_of(Prim prim);
/// -1 where it varies.
int arity_of(Prim prim);

/// Whether a generated kernel can compute it.
inline bool is_fusible(Prim prim) {
  return family_of(prim) != Family::external && family_of(prim) != Family::step;
}
constexpr bool is_comparison(Prim prim) { return prim >= Prim::eq && prim <= Prim::le; }
constexpr bool needs_floats(Prim prim) { return prim >= Prim::floor && prim <= Prim::fma; }
/// The binary primitive that a reduction or a scan repeats.
Prim combiner_of(Prim prim);

}  // namespace graphc
