#pragma once

#include <span>
#include <string>

#include "cuda/cuda_driver.h"
#include "cuda/shared_library.h"
#include "runtime/device.h"
#include "runtime/library.h"

namespace graphc::cuda {

/// The part of cuBLAS that graphc uses. Every enumeration is an int, and 0 is success.
class Cublas {
  SharedLibrary library_;

public:
  using Handle = void*;

  enum : int { not_transposed = 0, transposed = 1 };
  enum : int { float32 = 0, float64 = 1, float16 = 2, bfloat16 = 14 };
  enum : int { compute_float32 = 68, compute_float64 = 70 };
  enum : int { default_algorithm = -1, no_reduced_precision_sums = 16 };

  explicit Cublas(const std::string& file) : library_(file) {}

  int (*const create)(Handle*) = library_.find("cublasCreate_v2");
  int (*const destroy)(Handle) = library_.find("cublasDestroy_v2");
  const char* (*const status_name)(int) = library_.find("cublasGetStatusName");
  int (*const set_math_mode)(Handle, int) = library_.find("cublasSetMathMode");
  int (*const set_stream)(Handle, Stream) = library_.find("cublasSetStream_v2");
  int (*const set_workspace)(Handle, void*, size_t) = library_.find("cublasSetWorkspace_v2");
  int (*const gemm)(Handle, int transpose_a, int transpose_b, int m, int n, int k,
                    const void* alpha, const void* a, int a_type, int a_leading, long long a_stride,
                    const void* b, int b_type, int b_leading, long long b_stride, const void* beta,
                    void* c, int c_type, int c_leading, long long c_stride, int batch_count,
                    int compute_type, int algorithm) = library_.find("cublasGemmStridedBatchedEx");
};

/// Runs products for one thread. The GPU's context must be current. Throws MachineError.
class CublasHandle {
public:
  /// What NVIDIA recommends for its largest cards. Without a workspace of ours, cuBLAS would
  /// allocate inside a graph.
  static constexpr uint64_t workspace_bytes = uint64_t{32} << 20;

  explicit CublasHandle(const Cublas& cublas);
  ~CublasHandle() { cublas_.destroy(handle_); }
  CublasHandle(const CublasHandle&) = delete;
  CublasHandle& operator=(const CublasHandle&) = delete;

  /// `pointers` are A, B, C and the workspace.
  void enqueue(const GemmArguments& gemm, std::span<const DeviceArgument> pointers, Stream stream);

private:
  void check(int status, const char* call) const;

  const Cublas& cublas_;
  Cublas::Handle handle_ = nullptr;
};

}  // namespace graphc::cuda
