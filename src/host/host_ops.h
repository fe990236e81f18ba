#pragma once

#include <string_view>
#include <vector>

#include "runtime/host_code.h"

namespace graphc {

bool has_host_code(std::string_view name);

/// Runs the op `name` on the CPU. The results have the expected types. Throws InputError if there
/// is no such code, or if the inputs do not suit the op.
std::vector<Tensor> run_on_host(std::string_view name, const HostCall& call);

/// The code above and host_gemm, with no evaluator.
HostCode builtin_host_code();

}  // namespace graphc
