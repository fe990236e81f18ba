#pragma once

#include <set>
#include <string>
#include <vector>

#include "codegen/nvrtc.h"
#include "kernel/key.h"
#include "launch/launch.h"

namespace graphc {

/// With the key, all that a kernel's bytes depend on, apart from graphc and NVRTC themselves.
struct CodegenOptions {
  std::string arch = "sm_90";
  bool fast_math = false;
  /// Threads per block where the schedule is free to choose: 64, 128, 256 or 512.
  int block_size = 256;
  /// One of the key's candidates; empty for the first.
  std::string config;
  /// The first candidate may need dynamic shared memory, which a bundle of version 1 cannot ask
  /// for.
  bool dynamic_shared = false;
};

/// The ways to schedule a key, as text, with the cost model's choice first. Needs no NVRTC.
std::vector<std::string> candidates(const Key& key, const CodegenOptions& options);

/// The kind, the variants and the CUDA C++ of a key, under `options.config`. Needs no NVRTC. The
/// variants named in `unbounded` may take all the registers that their block size allows.
/// Throws InputError for a config that is not among the key's candidates.
CompiledKernel generate_kernel(const Key& key, const CodegenOptions& options,
                               const std::set<std::string>& unbounded = {});

/// Compiles `kernel.source`, and fills in the PTX, the cubin and each variant's resources.
void compile_kernel(CompiledKernel& kernel, const Key& key, const CodegenOptions& options,
                    const Nvrtc& nvrtc);

}  // namespace graphc
