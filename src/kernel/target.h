#pragma once

#include "tensor/dtype.h"

namespace graphc {

/// The GPU that kernels are written for.
struct GpuTarget {
  // These hold on every architecture from sm_75 on.
  static constexpr int warp_size = 32;
  static constexpr int max_threads_per_block = 1024;
  static constexpr int registers_per_block = 65536;
  static constexpr int max_parameter_bytes = 4096;
  static constexpr int max_static_shared_bytes = 48 * 1024;
  static constexpr int widest_access_bytes = 16;

  int architecture = 90;  ///< 90 for sm_90.
  /// How many there are to fill. An H100's; a smaller card just runs more waves.
  int multiprocessors = 132;

  /// Whether a kernel may by default take more shared memory than the static limit. Its bundle is
  /// then of version 2.
  bool prefers_dynamic_shared = false;

  /// What a block can have on every card that runs this architecture's code.
  int max_shared_bytes() const { return architecture >= 80 ? 96 * 1024 : max_static_shared_bytes; }
  bool has_async_copies() const { return architecture >= 80; }
  /// For float32, that means TF32.
  bool has_tensor_cores_for(DType dtype) const {
    return dtype == DType::f16 ||
           (architecture >= 80 && (dtype == DType::bf16 || dtype == DType::f32));
  }
};

}  // namespace graphc
