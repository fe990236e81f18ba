#include "host/gemm.h"
#include "host/host_ops.h"
#include "host/library_convolutions.h"

namespace graphc {

HostCode builtin_host_code() {
  return {.has_op = has_host_code,
          .run_op = run_on_host,
          .check_gemm = check_gemm,
          .run_gemm = host_gemm,
          .is_convolution = host::is_convolution,
          .convolutions_of = host::convolutions_of};
}

}  // namespace graphc
