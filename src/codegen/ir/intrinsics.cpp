#include "codegen/ir/intrinsics.h"

#include "codegen/ir/tensor_intrinsics.h"

namespace graphc::ir {
namespace {

constexpr std::string_view store_vector = R"(template <typename T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
  T lane[N];
};

// Whole words, so that the compiler keeps the access in one piece whatever T is.
template <typename T, int Bytes> struct Words;
template <typename T> struct Words<T, 2> { typedef unsigned short Type; };
template <typename T> struct Words<T, 4> { typedef unsigned Type; };
template <typename T> struct Words<T, 8> { typedef uint2 Type; };
template <typename T> struct Words<T, 16> { typedef uint4 Type; };
template <> struct Words<float, 16> { typedef float4 Type; };
template <int N, typename T>
__device__ __forceinline__ Vector<T, N> load_vector(const T* from) {
  typedef typename Words<T, alignof(Vector<T, N>)>::Type Piece;
  union { Vector<T, N> vector; Piece pieces[sizeof(T) * N / sizeof(Piece)]; } both;
#pragma unroll
  for (int i = 0; i < sizeof(T) * N / sizeof(Piece); ++i) both.pieces[i] = ((const Piece*)from)[i];
  return both.vector;
}
template <int N, typename T>
__device__ __forceinline__ void store_vector(T* to, Vector<T, N> vector) {
  typedef typename Words<T, alignof(Vector<T, N>)>::Type Piece;
  union { Vector<T, N> vector; Piece pieces[sizeof(T) * N / sizeof(Piece)]; } both = {vector};
#pragma unroll
  for (int i = 0; i < sizeof(T) * N / sizeof(Piece); ++i) ((Piece*)to)[i] = both.pieces[i];
}
)";

constexpr std::string_view quotient =
    R"(// Division by a number that is fixed for the launch. The dividend's top bit is clear.
__device__ __forceinline__ unsigned quotient(unsigned n, unsigned multiplier, unsigned shift) {
  return (__umulhi(n, multiplier) + n) >> shift;
}
__device__ __forceinline__ unsigned long long quotient(unsigned long long n,
                                                       unsigned long long multiplier,
                                                       unsigned shift) {
  return (__umul64hi(n, multiplier) + n) >> shift;
}
)";

constexpr std::string_view half_to_float =
    R"(__device__ __forceinline__ float half_to_float(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
)";

constexpr std::string_view float_to_half =
    R"(__device__ __forceinline__ unsigned short float_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
)";

constexpr std::string_view add_halves =
    R"(__device__ __forceinline__ unsigned short add_halves(unsigned short a, unsigned short b) {
  asm("add.rn.f16 %0, %1, %2;" : "=h"(a) : "h"(a), "h"(b));
  return a;
}
)";

constexpr std::string_view subtract_halves =
    R"(__device__ __forceinline__ unsigned short subtract_halves(unsigned short a, unsigned short b) {
  asm("sub.rn.f16 %0, %1, %2;" : "=h"(a) : "h"(a), "h"(b));
  return a;
}
)";

constexpr std::string_view multiply_halves =
    R"(__device__ __forceinline__ unsigned short multiply_halves(unsigned short a, unsigned short b) {
  asm("mul.rn.f16 %0, %1, %2;" : "=h"(a) : "h"(a), "h"(b));
  return a;
}
)";

constexpr std::string_view bfloat16_to_float =
    R"(__device__ __forceinline__ float bfloat16_to_float(unsigned short bits) {
  float value;
  asm("mov.b32 %0, {0, %1};" : "=f"(value) : "h"(bits));
  return value;
}
)";

constexpr std::string_view float_to_bfloat16 =
    R"(__device__ __forceinline__ unsigned short float_to_bfloat16(float value) {
#if __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const unsigned word = __float_as_uint(value);
  return value != value ? 0x7fff : (word + 0x7fff + (word >> 16 & 1)) >> 16;
#endif
}
)";

constexpr std::string_view max_or_nan =
    R"(__device__ __forceinline__ float max_or_nan(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a != a || b != b ? a + b : fmaxf(a, b);
#endif
}
__device__ __forceinline__ double max_or_nan(double a, double b) {
  return a != a || b != b ? a + b : fmax(a, b);
}
)";

// Under fast math, powf is 2^(b * log2(a)), which is NaN for a negative base and for 0 to the 0.
constexpr std::string_view float_power =
    R"(__device__ __forceinline__ float float_power(float a, float b) {
  const float size = b == 0.0f || fabsf(a) == 1.0f ? 1.0f : powf(fabsf(a), b);
  if (truncf(b) != b) return a < 0.0f && a >= -3.4028235e38f ? __int_as_float(0x7fffffff) : size;
  return truncf(0.5f * b) != 0.5f * b ? copysignf(size, a) : size;
}
)";

constexpr std::string_view min_or_nan =
    R"(__device__ __forceinline__ float min_or_nan(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a != a || b != b ? a + b : fminf(a, b);
#endif
}
__device__ __forceinline__ double min_or_nan(double a, double b) {
  return a != a || b != b ? a + b : fmin(a, b);
}
)";

constexpr std::string_view as_int8 =
    R"(// The empty asm hides the range: NVRTC 13.0 drops the sign when it narrows int8 arithmetic.
__device__ __forceinline__ int as_int8(int value) {
  value = (signed char)value;
  asm("" : "+r"(value));
  return value;
}
)";

constexpr std::string_view quick_exp2 =
    R"(__device__ __forceinline__ float quick_exp2(float value) {
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(value));
  return value;
}
)";

constexpr std::string_view quick_reciprocal =
    R"(__device__ __forceinline__ float quick_reciprocal(float value) {
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(value));
  return value;
}
)";

}  // namespace

IntrinsicText text_of(Intrinsic intrinsic) {
  switch (intrinsic) {
    case Intrinsic::math: return {""};
    case Intrinsic::float_from_bits: return {"__uint_as_float"};
    case Intrinsic::float_to_bits: return {"__float_as_uint"};
    case Intrinsic::double_from_bits: return {"__longlong_as_double"};
    case Intrinsic::double_to_bits: return {"__double_as_longlong"};
    case Intrinsic::float_to_int: return {"__float2int_rz"};
    case Intrinsic::float_to_long: return {"__float2ll_rz"};
    case Intrinsic::double_to_int: return {"__double2int_rz"};
    case Intrinsic::double_to_long: return {"__double2ll_rz"};
    case Intrinsic::float_reciprocal: return {"__frcp_rn"};
    case Intrinsic::double_reciprocal: return {"__drcp_rn"};
    case Intrinsic::shuffle: return {"__shfl_sync"};
    case Intrinsic::shuffle_up: return {"__shfl_up_sync"};
    case Intrinsic::shuffle_xor: return {"__shfl_xor_sync"};
    case Intrinsic::store_vector: return {"store_vector", store_vector};
    case Intrinsic::quotient: return {"quotient", quotient};
    case Intrinsic::half_to_float: return {"half_to_float", half_to_float};
    case Intrinsic::float_to_half: return {"float_to_half", float_to_half};
    case Intrinsic::add_halves: return {"add_halves", add_halves};
    case Intrinsic::subtract_halves: return {"subtract_halves", subtract_halves};
    case Intrinsic::multiply_halves: return {"multiply_halves", multiply_halves};
    case Intrinsic::bfloat16_to_float: return {"bfloat16_to_float", bfloat16_to_float};
    case Intrinsic::float_to_bfloat16: return {"float_to_bfloat16", float_to_bfloat16};
    case Intrinsic::max_or_nan: return {"max_or_nan", max_or_nan};
    case Intrinsic::float_power: return {"float_power", float_power};
    case Intrinsic::min_or_nan: return {"min_or_nan", min_or_nan};
    case Intrinsic::as_int8: return {"as_int8", as_int8};
    case Intrinsic::quick_exp2: return {"quick_exp2", quick_exp2};
    case Intrinsic::quick_reciprocal: return {"quick_reciprocal", quick_reciprocal};
    case Intrinsic::round_to_tf32: return {"round_to_tf32", round_to_tf32};
    case Intrinsic::pinned: return {"pinned", pinned};
    case Intrinsic::shared_address: return {"shared_address", shared_address};
    case Intrinsic::copy_async_4: return {"copy_async_4", copy_async_4};
    case Intrinsic::copy_async_8: return {"copy_async_8", copy_async_8};
    case Intrinsic::copy_async_16: return {"copy_async_16", copy_async_16};
    case Intrinsic::commit_copies: return {"commit_copies", commit_copies};
    case Intrinsic::wait_for_copies: return {"wait_for_copies", wait_for_copies};
    case Intrinsic::load_matrices: return {"load_matrices", load_matrices};
    case Intrinsic::load_transposed_matrices:
      return {"load_transposed_matrices", load_transposed_matrices};
    case Intrinsic::pack_halves: return {"pack_halves", pack_halves};
    case Intrinsic::pack_bfloat16s: return {"pack_bfloat16s", pack_bfloat16s};
    case Intrinsic::mma_half: return {"mma_half", mma_half};
    case Intrinsic::mma_bfloat16: return {"mma_bfloat16", mma_bfloat16};
    case Intrinsic::mma_tf32: return {"mma_tf32", mma_tf32};
  }
  return {};
}

}  // namespace graphc::ir
