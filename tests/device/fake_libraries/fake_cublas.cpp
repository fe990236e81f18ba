// A stand-in for cuBLAS that computes on the CPU, in the order of the stand-in driver's streams.
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "../fake_driver/controls.h"
#include "host/gemm.h"
#include "support/error.h"

using namespace graphc;

namespace {

enum Status { success = 0, not_initialized = 1, invalid_value = 7, failed = 13, unsupported = 15 };

struct Handle {
  void* stream = nullptr;
  void* workspace = nullptr;
};

std::optional<DType> dtype_of(int type, int compute_type) {
  if (compute_type == 70) return type == 1 ? std::optional(DType::f64) : std::nullopt;
  if (compute_type != 68) return std::nullopt;
  if (type == 0) return DType::f32;
  if (type == 2) return DType::f16;
  return type == 14 ? std::optional(DType::bf16) : std::nullopt;
}

size_t span_of(const GemmArguments& gemm, const GemmArguments::Matrix& matrix, int64_t rows,
               int64_t columns) {
  if (matrix.transposed) std::swap(rows, columns);
  return ((gemm.batch_count - 1) * matrix.batch_stride + (columns - 1) * matrix.leading + rows) *
         dtype_size(gemm.dtype);
}

double factor_at(const void* host, DType dtype) {
  return dtype == DType::f64 ? *static_cast<const double*>(host) : *static_cast<const float*>(host);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Status cublasCreate_v2(Handle** handle) {
  const std::function<void()> nothing = [] {};
  if (fake_enqueue(nullptr, &nothing) != 0) return not_initialized;  // No context is current.
  *handle = new Handle;
  return success;
}

Status cublasDestroy_v2(Handle* handle) {
  delete handle;
  return success;
}

const char* cublasGetStatusName(Status) { return "a status of the stand-in cuBLAS"; }

Status cublasSetMathMode(Handle*, int mode) {
  return mode == 0 || mode == 16 ? success : unsupported;
}

Status cublasSetStream_v2(Handle* handle, void* stream) {
  *handle = {stream, nullptr};
  return success;
}

Status cublasSetWorkspace_v2(Handle* handle, void* workspace, size_t /*bytes*/) {
  handle->workspace = workspace;
  return reinterpret_cast<uintptr_t>(workspace) % 256 == 0 ? success : invalid_value;
}

Status cublasGemmStridedBatchedEx(Handle* handle, int transpose_a, int transpose_b, int m, int n,
                                  int k, const void* alpha, const void* a, int a_type,
                                  int a_leading, long long a_stride, const void* b, int b_type,
                                  int b_leading, long long b_stride, const void* beta, void* c,
                                  int c_type, int c_leading, long long c_stride, int batch_count,
                                  int compute_type, int /*algorithm*/) {
  const std::optional<DType> dtype = dtype_of(a_type, compute_type);
  if (!dtype || b_type != a_type || c_type != a_type || factor_at(alpha, *dtype) != 1 ||
      factor_at(beta, *dtype) != 0) {
    return unsupported;
  }
  // The real one would add allocations to the graph, which a child graph may not have.
  if (handle->workspace == nullptr && fake_is_capturing(handle->stream)) return failed;
  const GemmArguments gemm{*dtype,
                           m,
                           n,
                           k,
                           batch_count,
                           {transpose_a != 0, 0, a_leading, a_stride},
                           {transpose_b != 0, 0, b_leading, b_stride},
                           {false, 0, c_leading, c_stride}};
  try {
    check_gemm(gemm, INT64_MAX, INT64_MAX, INT64_MAX);
  } catch (const InputError&) {
    return invalid_value;
  }
  const std::function<void()> work = [=] {
    std::vector<uint8_t> left(span_of(gemm, gemm.a, m, k)), right(span_of(gemm, gemm.b, k, n));
    std::vector<uint8_t> result(span_of(gemm, gemm.c, m, n));
    fake_read(left.data(), a, left.size());
    fake_read(right.data(), b, right.size());
    host_gemm(gemm, left, right, result);
    fake_write(c, result.data(), result.size());
  };
  return fake_enqueue(handle->stream, &work) == 0 ? success : failed;
}

}  // extern "C"
#pragma GCC visibility pop
