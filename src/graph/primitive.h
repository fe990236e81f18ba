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
// X(name, family, operand count or -1 for any, the dtypes that it takes, rough instructions for
//   each element)
// clang-format off
#define GRAPHC_PRIMITIVES(X) \
  /* A value from outside: a program input, a parameter, a loop value or a kernel argument. */ \
  X(input, external, 0, any, 0) \
  /* A table of constants, Graph::literals[bits]. */ \
  X(literal, external, 0, any, 0) \
  /* Every element is `bits`: a double's for floats, otherwise an int64's. */ \
  X(constant, generator, 0, any, 0) \
  /* int64. Every element is dims[0]. */ \
  X(size, generator, 0, any, 0) \
  /* int64. Each element is its own index along axis ints[0]. */ \
  X(iota, generator, 0, any, 0) \
  /* Follows round_to, wrap_to and truncate_to. float64 narrows through float32. */ \
  X(cast, elementwise, 1, any, 1) \
  X(neg, elementwise, 1, numbers, 1) X(abs, elementwise, 1, numbers, 1) \
  /* Floats only. `round` goes to the nearest even number. */ \
  X(floor, elementwise, 1, floats, 1) X(ceil, elementwise, 1, floats, 1) \
  X(round, elementwise, 1, floats, 1) \
  X(trunc, elementwise, 1, floats, 1) X(sqrt, elementwise, 1, floats, 4) \
  X(rsqrt, elementwise, 1, floats, 4) \
  X(exp, elementwise, 1, floats, 4) X(expm1, elementwise, 1, floats, 12) \
  X(log, elementwise, 1, floats, 12) \
  X(log1p, elementwise, 1, floats, 12) X(log2, elementwise, 1, floats, 12) \
  X(log10, elementwise, 1, floats, 12) \
  X(sin, elementwise, 1, floats, 32) X(cos, elementwise, 1, floats, 32) \
  X(tan, elementwise, 1, floats, 32) \
  X(asin, elementwise, 1, floats, 12) X(acos, elementwise, 1, floats, 12) \
  X(atan, elementwise, 1, floats, 12) \
  X(sinh, elementwise, 1, floats, 12) X(cosh, elementwise, 1, floats, 12) \
  X(tanh, elementwise, 1, floats, 12) \
  X(asinh, elementwise, 1, floats, 12) X(acosh, elementwise, 1, floats, 12) \
  X(atanh, elementwise, 1, floats, 12) \
  X(erf, elementwise, 1, floats, 12) X(lgamma, elementwise, 1, floats, 32) \
  /* 2^x and 1/x to two units in the last place, with subnormal numbers taken as 0. */ \
  X(quick_exp2, elementwise, 1, floats, 2) X(quick_reciprocal, elementwise, 1, floats, 2) \
  X(pow, elementwise, 2, floats, 32) X(atan2, elementwise, 2, floats, 32) \
  X(copysign, elementwise, 2, floats, 1) \
  /* a * b + c with one rounding. Nothing else is ever contracted. */ \
  X(fma, elementwise, 3, floats, 1) \
  X(add, elementwise, 2, numbers, 1) X(sub, elementwise, 2, numbers, 1) \
  X(mul, elementwise, 2, numbers, 1) \
  /* As in C: integers round towards zero, and `rem` (fmod for floats) has the dividend's sign. \
     An integer divisor of 0 gives 0, and one of -1 wraps. */ \
  X(div, elementwise, 2, numbers, 4) X(rem, elementwise, 2, numbers, 32) \
  /* A NaN in either operand gives NaN. Which of -0 and +0 wins is open. Bools are allowed. */ \
  X(max, elementwise, 2, ordered, 1) X(min, elementwise, 2, ordered, 1) \
  /* Give bool. All but `ne` are false for NaN. */ \
  X(eq, elementwise, 2, ordered, 1) X(ne, elementwise, 2, ordered, 1) \
  X(lt, elementwise, 2, ordered, 1) X(le, elementwise, 2, ordered, 1) \
  /* Integers and bools. */ \
  X(bit_not, elementwise, 1, bits, 1) X(bit_and, elementwise, 2, bits, 1) \
  X(bit_or, elementwise, 2, bits, 1) \
  X(bit_xor, elementwise, 2, bits, 1) \
  /* `shr` keeps the sign. A count outside [0, width) shifts every bit out. */ \
  X(shl, elementwise, 2, integers, 1) X(shr, elementwise, 2, integers, 1) \
  /* An integer of the same width that orders as the number does. The zeros give the same one, \
     and NaN the greatest. */ \
  X(ordinal, elementwise, 1, floats, 4) \
  /* (index, extent), in int64: the index, or 0 if it is outside [0, extent). The extent is a \
     `constant` or a `size`. The planner gives each a `fault`, which fails the run. */ \
  X(check_index, elementwise, 2, integers, 3) \
  /* (condition, if true, if false) */ \
  X(select, elementwise, 3, any, 1) \
  /* Its operand, in memory of its own. A rewrite chooses a layout with it. */ \
  X(copy, elementwise, 1, any, 0) \
  /* The same elements in the same row-major order. */ \
  X(reshape, movement, 1, any, 0) \
  /* Same rank. At run time each of the operand's dims is the result's or 1. */ \
  X(broadcast, movement, 1, any, 0) \
  /* Result axis k is operand axis ints[k]. */ \
  X(transpose, movement, 1, any, 0) \
  /* On each axis k, result index i reads dims[k] + i * ints[k]. A step may be negative. */ \
  X(slice, movement, 1, any, 0) \
  /* (background, patch): the background, with the patch where a `slice` with these dims and \
     positive ints would read it. Padding is an insert into a constant. */ \
  X(insert, movement, 2, any, 0) \
  /* Along axis ints[0]. */ \
  X(concat, movement, -1, any, 0) \
  /* Sliding windows on axis ints[0]. The result has one more axis, the last; index i on the \
     axis and j on the last reads i * ints[1] + j * ints[2]. */ \
  X(window, movement, 1, any, 0) \
  /* (table, indices...): the table's index on axis k is the result's index on axis ints[k], or, \
     where that is -1, the element of the next index operand, clamped into range. Index operands \
     are int32 or int64 and have the result's shape. */ \
  X(gather, movement, -1, any, 2) \
  /* Over the ascending axes `ints`, which stay with extent 1, in any fixed order. Over nothing \
     they give 0, 1, the lowest value (-inf) and the highest. A sum with `bits` 1 is `serial`: \
     one thread computes it where it is read. */ \
  X(reduce_sum, reduction, 1, numbers, 1) X(reduce_prod, reduction, 1, numbers, 1) \
  X(reduce_max, reduction, 1, ordered, 1) X(reduce_min, reduction, 1, ordered, 1) \
  /* Inclusive and forwards, along axis ints[0]. */ \
  X(scan_sum, scan, 1, numbers, 1) X(scan_prod, scan, 1, numbers, 1) \
  X(scan_max, scan, 1, ordered, 1) X(scan_min, scan, 1, ordered, 1) \
  /* int64 [rows, N] to [rows, K]: the K least of each row, ascending. */ \
  X(sort, ordering, 1, integers, 1) \
  /* (sorted [rows, N], values [rows, M]), in int64, to int32 [rows, M]: how many of the row are \
     less than the value. It bisects, which defines it for a row that is not sorted too. */ \
  X(search, ordering, 2, integers, 64) \
  /* (initial [A, R, C], items [A, N, C], int32 ends [A, R]): layer r of `initial` is combined \
     with the items from ends[r - 1], or 0, up to ends[r], in that order. Ends are clamped. */ \
  X(scatter_sum, scatter, 3, numbers, 16) X(scatter_prod, scatter, 3, numbers, 16) \
  X(scatter_max, scatter, 3, ordered, 16) X(scatter_min, scatter, 3, ordered, 16) \
  X(scatter_last, scatter, 3, any, 8) \
  /* The operands of a check_index, to int32 [1]: 1 if an index is outside, else 0. These are a \
     function's last nodes and outputs. A kernel stores only the 1, for an index that it uses. */ \
  X(fault, fault, 2, integers, 0) \
  /* [B, M, K] times [B, K, N], summed in any fixed order. Result axis k has the ProductRole \
     ints[k], and the axes of one role make up B, M or N in row-major order. 16-bit operands \
     give float32. `bits` holds ProductFlags, and `dims` an OptionalSplit or nothing. Tensor \
     cores may truncate each partial sum. */ \
  X(product, product, 2, any, 1) \
  /* [batch..., M, K] times [batch..., K, N]. 16-bit floats are summed in float32. Fusion makes \
     a `product` or a `gemm` of it. */ \
  X(matmul, step, 2, any, 0) \
  /* (A, B): one cuBLAS call on these whole tensors, with its arguments in `dims` and `ints`. */ \
  X(gemm, step, 2, any, 0) \
  /* An op that stays whole, Graph::calls[bits]. This and the next two have `result` nodes. */ \
  X(call, step, -1, any, 0) \
  /* (condition): runs the first or second block of Graph::calls[bits]. */ \
  X(branch, step, 1, any, 0) \
  /* (condition, values...): the block yields the next condition and the next values. */ \
  X(loop, step, -1, any, 0) \
  /* Reads a small integer tensor to the host: its elements become the symbols `dims`. */ \
  X(read, step, 1, any, 0) \
  /* Result number `bits` of its operand. */ \
  X(result, external, 1, any, 0)
// clang-format on

enum class Prim : uint8_t {
#define GRAPHC_ENUMERATOR(name, family, arity, takes, cost) name,
  GRAPHC_PRIMITIVES(GRAPHC_ENUMERATOR)
#undef GRAPHC_ENUMERATOR
};

enum class Family : uint8_t {
  external,
  generator,
  elementwise,
  movement,
  reduction,
  scan,
  ordering,
  scatter,
  fault,
  product,
  step
};

/// All but `any` leave out the 16-bit floats.
enum class Takes : uint8_t {
  any,
  numbers,
  floats,
  integers,
  ordered,  ///< Numbers and bools.
  bits,     ///< Integers and bools.
};

std::string_view prim_name(Prim prim);
std::optional<Prim> prim_from_name(std::string_view name);
Family family_of(Prim prim);
/// -1 where it varies.
int arity_of(Prim prim);

/// Whether a generated kernel can compute it.
inline bool is_fusible(Prim prim) {
  return family_of(prim) != Family::external && family_of(prim) != Family::step;
}
Takes dtypes_taken_by(Prim prim);
int instruction_cost(Prim prim);
constexpr bool is_comparison(Prim prim) {
  return prim == Prim::eq || prim == Prim::ne || prim == Prim::lt || prim == Prim::le;
}
inline bool needs_floats(Prim prim) { return dtypes_taken_by(prim) == Takes::floats; }
/// The binary primitive that a reduction, a scan or a scatter other than scatter_last repeats.
Prim combiner_of(Prim prim);

}  // namespace graphc
