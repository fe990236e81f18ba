#pragma once

#include <cstdint>
#include <span>

#include "program/dtype.h"

namespace graphc {

/// The arguments of `cublasGemmStridedBatchedEx`, with alpha 1 and beta 0. Matrices are
/// column-major: C (m by n) = op(A) (m by k) times op(B) (k by n). All sizes are in elements.
struct GemmArguments {
  struct Matrix {
    bool transposed = false;  ///< Never for C.
    int64_t offset = 0;       ///< From the start of the buffer.
    int64_t leading = 1;
    int64_t batch_stride = 0;
  };

  DType dtype = DType::f32;
  int64_t m = 0, n = 0, k = 0, batch_count = 1;
  Matrix a, b, c;
};

/// Throws InputError for whatever cuBLAS would refuse or leave undefined: a dtype that is not a
/// float, a negative size, a size past int32, too small a leading dimension, results that overlap,
/// or a matrix that leaves its buffer. The buffers' sizes are in bytes.
void check_gemm(const GemmArguments& gemm, size_t a_bytes, size_t b_bytes, size_t c_bytes);

/// Checks the call, then computes it on the CPU. float16 and bfloat16 are summed in float32.
void host_gemm(const GemmArguments& gemm, std::span<const uint8_t> a, std::span<const uint8_t> b,
               std::span<uint8_t> c);

}  // namespace graphc
