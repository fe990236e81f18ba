#pragma once

#include <string>

#include "codegen/nvrtc.h"
#include "kernel/key.h"
#include "kernel/launch.h"

namespace graphc {

/// With the key, all that a kernel's bytes depend on, apart from graphc and NVRTC themselves.
struct CodegenOptions {
  std::string arch = "sm_90";
  bool fast_math = false;
  /// Threads per block where the schedule is free to choose: 64, 128, 256 or 512.
  int block_size = 256;
};

/// The kind, the variants and the CUDA C++ of a key. Needs no NVRTC.
CompiledKernel generate_kernel(const Key& key, const CodegenOptions& options);

/// Compiles `kernel.source`, and fills in the PTX, the cubin and each variant's resources.
void compile_kernel(CompiledKernel& kernel, const CodegenOptions& options, const Nvrtc& nvrtc);

}  // namespace graphc
