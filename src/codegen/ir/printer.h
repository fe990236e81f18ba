#pragma once

#include <string>
#include <vector>

#include "codegen/ir/stmt.h"

namespace graphc::ir {

/// The functions as CUDA C++ that needs no header, after the intrinsics that they call.
std::string print_cuda(const std::vector<KernelFunction>& functions);

}  // namespace graphc::ir
