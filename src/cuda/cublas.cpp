#include "cuda/cublas.h"

#include "cuda/gpu.h"
#include "support/error.h"

namespace graphc::cuda {
namespace {

int type_of(DType dtype) {
  switch (dtype) {
    case DType::f16: return Cublas::float16;
    case DType::bf16: return Cublas::bfloat16;
    case DType::f64: return Cublas::float64;
    default: return Cublas::float32;
  }
}

int operation_of(const GemmArguments::Matrix& matrix) {
  return matrix.transposed ? Cublas::transposed : Cublas::not_transposed;
}

}  // namespace

CublasHandle::CublasHandle(const Cublas& cublas) : cublas_(cublas) {
  check(cublas_.create(&handle_), "cublasCreate");
}

void CublasHandle::enqueue(const GemmArguments& gemm, std::span<const DeviceArgument> pointers,
                           Stream stream) {
  // With this mode and compute type, nothing is rounded to TF32 or summed in a half type.
  check(cublas_.set_math_mode(handle_, Cublas::no_reduced_precision_sums), "cublasSetMathMode");
  // Setting the stream forgets the workspace.
  check(cublas_.set_stream(handle_, stream), "cublasSetStream");
  check(cublas_.set_workspace(handle_, as_pointer(pointers[3].bits), workspace_bytes),
        "cublasSetWorkspace");

  const float narrow[] = {1, 0};
  const double wide[] = {1, 0};
  const bool is_wide = gemm.dtype == DType::f64;
  const auto factor = [&](int i) {
    return is_wide ? static_cast<const void*>(&wide[i]) : &narrow[i];
  };
  const auto start = [&](int i, const GemmArguments::Matrix& matrix) {
    return as_pointer(pointers[i].bits + matrix.offset * dtype_size(gemm.dtype));
  };
  const auto to_int = [](int64_t checked) { return static_cast<int>(checked); };
  const int type = type_of(gemm.dtype);
  check(cublas_.gemm(handle_, operation_of(gemm.a), operation_of(gemm.b), to_int(gemm.m),
                     to_int(gemm.n), to_int(gemm.k), factor(0), start(0, gemm.a), type,
                     to_int(gemm.a.leading), gemm.a.batch_stride, start(1, gemm.b), type,
                     to_int(gemm.b.leading), gemm.b.batch_stride, factor(1), start(2, gemm.c), type,
                     to_int(gemm.c.leading), gemm.c.batch_stride, to_int(gemm.batch_count),
                     is_wide ? Cublas::compute_float64 : Cublas::compute_float32,
                     Cublas::default_algorithm),
        "cublasGemmStridedBatchedEx");
}

void CublasHandle::check(int status, const char* call) const {
  if (status != 0) throw MachineError("{} failed with {}", call, cublas_.status_name(status));
}

}  // namespace graphc::cuda
