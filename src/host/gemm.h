#pragma once

#include <cstdint>
#include <span>

#include "runtime/library.h"

namespace graphc {

/// Throws InputError for whatever cuBLAS would refuse or leave undefined: a dtype that is not a
/// float, a negative size, a size past int32, too small a leading dimension, results that overlap,
/// or a matrix that leaves its buffer. The buffers' sizes are in bytes.
void check_gemm(const GemmArguments& gemm, size_t a_bytes, size_t b_bytes, size_t c_bytes);

/// Checks the call, then computes it on the CPU. float16 and bfloat16 are summed in float32.
void host_gemm(const GemmArguments& gemm, std::span<const uint8_t> a, std::span<const uint8_t> b,
               std::span<uint8_t> c);

}  // namespace graphc
