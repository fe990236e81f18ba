#pragma once

#include <functional>
#include <string>

#include "codegen/generate.h"
#include "plan/plan.h"

namespace graphc::testing {

/// Compiles a plan's kernels with no cache. `edit` may change each source first.
inline void compile_plan(Plan& plan, const Nvrtc& nvrtc, const CodegenOptions& options = {},
                         const std::function<void(std::string& source)>& edit = nullptr) {
  plan.architectures = {options.arch};
  for (PlanGroup& group : plan.groups) {
    CompiledKernel kernel = generate_kernel(group.key, options);
    if (edit) edit(kernel.source);
    compile_kernel(kernel, options, nvrtc);
    group.kernels = {kernel};
  }
}

}  // namespace graphc::testing
