#pragma once

#include <string_view>

// The definitions of the intrinsics that fill tiles and drive the tensor cores.
namespace graphc::ir {

inline constexpr std::string_view round_to_tf32 =
    R"(// To the nearest number with 10 bits of fraction, ties away from zero.
__device__ __forceinline__ float round_to_tf32(float value) {
#if __CUDA_ARCH__ >= 800
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return __uint_as_float(bits);
#else
  return value != value ? value : __uint_as_float((__float_as_uint(value) + 0x1000) & ~0x1fffu);
#endif
}
)";

inline constexpr std::string_view pinned =
    R"(// The empty asm keeps the compiler from computing the value again in each round of a loop.
__device__ __forceinline__ unsigned pinned(unsigned value) {
  asm("" : "+r"(value));
  return value;
}
)";

inline constexpr std::string_view shared_address =
    R"(__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return (unsigned)__cvta_generic_to_shared(pointer);
}
)";

inline constexpr std::string_view copy_async_4 =
    R"(// Starts a copy of 4 bytes into shared memory, or of zeros if `present` is false.
__device__ __forceinline__ void copy_async_4(unsigned to, const void* from, bool present) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
               :: "r"(to), "l"(from), "r"(present ? 4 : 0) : "memory");
}
)";

inline constexpr std::string_view copy_async_8 =
    R"(// Starts a copy of 8 bytes into shared memory, or of zeros if `present` is false.
__device__ __forceinline__ void copy_async_8(unsigned to, const void* from, bool present) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;"
               :: "r"(to), "l"(from), "r"(present ? 8 : 0) : "memory");
}
)";

inline constexpr std::string_view copy_async_16 =
    R"(// Starts a copy of 16 bytes into shared memory, or of zeros if `present` is false.
__device__ __forceinline__ void copy_async_16(unsigned to, const void* from, bool present) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :: "r"(to), "l"(from), "r"(present ? 16 : 0) : "memory");
}
)";

inline constexpr std::string_view commit_copies =
    R"(__device__ __forceinline__ void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}
)";

inline constexpr std::string_view wait_for_copies =
    R"(// Waits until at most `pending` of this thread's committed groups of copies are under way.
#define wait_for_copies(pending) asm volatile("cp.async.wait_group %0;" :: "n"(pending) : "memory")
)";

inline constexpr std::string_view load_matrices =
    R"(// Four 8 by 8 matrices. Each thread gives the address of one 16-byte row.
__device__ __forceinline__ void load_matrices(unsigned (&to)[4], unsigned row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(row) : "memory");
}
)";

inline constexpr std::string_view load_transposed_matrices =
    R"(// Four 8 by 8 matrices, each transposed. Each thread gives the address of one 16-byte row.
__device__ __forceinline__ void load_transposed_matrices(unsigned (&to)[4], unsigned row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(row) : "memory");
}
)";

inline constexpr std::string_view pack_halves =
    R"(__device__ __forceinline__ unsigned pack_halves(float low, float high) {
  unsigned pair;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
#else
  unsigned short first, second;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(first) : "f"(low));
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(second) : "f"(high));
  pair = first | (unsigned)second << 16;
#endif
  return pair;
}
)";

inline constexpr std::string_view pack_bfloat16s =
    R"(__device__ __forceinline__ unsigned pack_bfloat16s(float low, float high) {
  unsigned pair;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  return pair;
}
)";

inline constexpr std::string_view mma_half =
    R"(// The warp adds a 16 by 16 matrix times a 16 by 8 one to `c`.
__device__ __forceinline__ void mma_half(float (&c)[4], const unsigned (&a)[4],
    unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
      : "=f"(c[0]), "=f"(c[1]), "=f"(c[2]), "=f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1),
        "f"(c[0]), "f"(c[1]), "f"(c[2]), "f"(c[3]));
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(half == 0 ? b0 : b1));
  }
#endif
}
)";

inline constexpr std::string_view mma_bfloat16 =
    R"(// The warp adds a 16 by 16 matrix times a 16 by 8 one to `c`.
__device__ __forceinline__ void mma_bfloat16(float (&c)[4], const unsigned (&a)[4],
    unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
      : "=f"(c[0]), "=f"(c[1]), "=f"(c[2]), "=f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1),
        "f"(c[0]), "f"(c[1]), "f"(c[2]), "f"(c[3]));
}
)";

inline constexpr std::string_view mma_tf32 =
    R"(// The warp adds a 16 by 8 matrix times an 8 by 8 one to `c`.
__device__ __forceinline__ void mma_tf32(float (&c)[4], const unsigned (&a)[4],
    unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
      : "=f"(c[0]), "=f"(c[1]), "=f"(c[2]), "=f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1),
        "f"(c[0]), "f"(c[1]), "f"(c[2]), "f"(c[3]));
}
)";

}  // namespace graphc::ir
