#pragma once

#include <cstdint>
#include <string_view>

namespace graphc::ir {

/// The functions that a kernel may call. intrinsics.cpp and tensor_intrinsics.h define those that
/// CUDA lacks without its headers.
enum class Intrinsic : uint8_t {
  math,
  float_from_bits,
  float_to_bits,
  double_from_bits,
  double_to_bits,
  float_to_int,
  float_to_long,
  double_to_int,
  double_to_long,
  float_reciprocal,
  double_reciprocal,
  shuffle,
  shuffle_up,
  shuffle_xor,
  store_vector,  ///< Its definition also has the vector types and load_vector.
  quotient,
  half_to_float,
  float_to_half,
  add_halves,
  subtract_halves,
  multiply_halves,
  bfloat16_to_float,
  float_to_bfloat16,
  max_or_nan,
  min_or_nan,
  float_power,
  as_int8,
  quick_exp2,
  quick_reciprocal,
  // For products.
  round_to_tf32,
  pinned,
  shared_address,
  copy_async_4,
  copy_async_8,
  copy_async_16,
  commit_copies,
  wait_for_copies,
  load_matrices,
  load_transposed_matrices,
  pack_halves,
  pack_bfloat16s,
  mma_half,
  mma_bfloat16,
  mma_tf32,
};

struct IntrinsicText {
  std::string_view name;
  std::string_view definition;  ///< Empty for those of CUDA itself.
};

IntrinsicText text_of(Intrinsic intrinsic);

}  // namespace graphc::ir
