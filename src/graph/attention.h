#pragma once

#include "graph/function.h"

// A `product` with the flag `attention` first takes a softmax over the depth of its left operand,
// the scores, which are float32. The probabilities are rounded to the right operand's dtype, at a
// scale that the kernel chooses.
//
// With `partial` as well, it does not divide by the sum of the exponentials, and its result is
// [B, M, N]. The last two columns then hold each row's largest score and that sum.
namespace graphc {

/// The columns that a partial attention gives beyond its weighted values.
inline constexpr int64_t attention_statistics = 2;

/// The same function with each attention spelled out in other primitives, which defines it.
Function without_attention(const Function& function);

}  // namespace graphc
