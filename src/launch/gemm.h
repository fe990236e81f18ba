#pragma once

#include "shape/dim.h"
#include "tensor/dtype.h"

namespace graphc {

/// The arguments of one `cublasGemmStridedBatchedEx` call, with alpha 1 and beta 0. As in cuBLAS,
/// matrices are column-major: C (m by n) = op(A) (m by k) times op(B) (k by n). All are in
/// elements.
struct Gemm {
  struct Matrix {
    bool transposed = false;  ///< Never for C.
    Dim offset;               ///< From the start of the buffer.
    Dim leading;
    Dim batch_stride;
  };

  DType dtype = DType::f32;
  Dim m, n, k, batch_count;
  Matrix a, b, c;
};

}  // namespace graphc
