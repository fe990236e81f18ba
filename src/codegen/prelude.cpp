#include "codegen/prelude.h"

#include <array>

namespace graphc {
namespace {

struct Helper {
  std::string_view use;  ///< Text that shows that it is needed.
  std::string_view source;
};

constexpr std::array helpers = {
    Helper{"Vector<", R"(template <typename T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
  T lane[N];
};

// Whole words, so that the compiler keeps the access in one piece whatever T is.
template <int Bytes> struct Words;
template <> struct Words<2> { typedef unsigned short Type; };
template <> struct Words<4> { typedef unsigned Type; };
template <> struct Words<8> { typedef uint2 Type; };
template <> struct Words<16> { typedef uint4 Type; };
template <int N, typename T>
__device__ __forceinline__ Vector<T, N> load_vector(const T* from) {
  typedef typename Words<alignof(Vector<T, N>)>::Type Piece;
  union { Vector<T, N> vector; Piece pieces[sizeof(T) * N / sizeof(Piece)]; } both;
#pragma unroll
  for (int i = 0; i < sizeof(T) * N / sizeof(Piece); ++i) both.pieces[i] = ((const Piece*)from)[i];
  return both.vector;
}
template <int N, typename T>
__device__ __forceinline__ void store_vector(T* to, Vector<T, N> vector) {
  typedef typename Words<alignof(Vector<T, N>)>::Type Piece;
  union { Vector<T, N> vector; Piece pieces[sizeof(T) * N / sizeof(Piece)]; } both = {vector};
#pragma unroll
  for (int i = 0; i < sizeof(T) * N / sizeof(Piece); ++i) ((Piece*)to)[i] = both.pieces[i];
}
)"},
    Helper{"quotient(",
           R"(// Division by a number that is fixed for the launch. The dividend's top bit is clear.
__device__ __forceinline__ unsigned quotient(unsigned n, unsigned multiplier, unsigned shift) {
  return (__umulhi(n, multiplier) + n) >> shift;
}
__device__ __forceinline__ unsigned long long quotient(unsigned long long n,
                                                       unsigned long long multiplier,
                                                       unsigned shift) {
  return (__umul64hi(n, multiplier) + n) >> shift;
}
)"},
    Helper{"half_to_float(",
           R"(__device__ __forceinline__ float half_to_float(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
)"},
    Helper{"float_to_half(",
           R"(__device__ __forceinline__ unsigned short float_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
)"},
    Helper{"bfloat16_to_float(",
           R"(__device__ __forceinline__ float bfloat16_to_float(unsigned short bits) {
  return __uint_as_float((unsigned)bits << 16);
}
)"},
    Helper{"float_to_bfloat16(",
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
)"},
    Helper{"max_or_nan(", R"(__device__ __forceinline__ float max_or_nan(float a, float b) {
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
)"},
    Helper{"min_or_nan(", R"(__device__ __forceinline__ float min_or_nan(float a, float b) {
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
)"},
    Helper{
        "as_int8(",
        R"(// The empty asm hides the range: NVRTC 13.0 drops the sign when it narrows int8 arithmetic.
__device__ __forceinline__ int as_int8(int value) {
  value = (signed char)value;
  asm("" : "+r"(value));
  return value;
}
)"},
};

}  // namespace

std::string prelude_for(std::string_view code) {
  std::string prelude;
  for (const Helper& helper : helpers) {
    if (code.find(helper.use) != std::string_view::npos) (prelude += helper.source) += "\n";
  }
  return prelude;
}

}  // namespace graphc
