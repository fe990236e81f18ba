#pragma once

#include <functional>
#include <string>

#include "codegen/generate.h"
#include "plan/plan.h"
#include "planner/plan_functions.h"

namespace graphc::testing {

using SourceEdit = std::function<void(std::string& source)>;

/// Compiles a group's kernel with no cache. `edit` may change the source first.
inline void compile_group(PlanGroup& group, const Nvrtc& nvrtc, const CodegenOptions& options,
                          const SourceEdit& edit) {
  const Key key = key_of(group);
  CompiledKernel kernel = generate_kernel(key, options);
  if (edit) edit(kernel.source);
  compile_kernel(kernel, key, options, nvrtc);
  group.kernels = {kernel};
}

inline void compile_plan(Plan& plan, const Nvrtc& nvrtc, const CodegenOptions& options = {},
                         const SourceEdit& edit = nullptr) {
  plan.architectures = {options.arch};
  for (PlanGroup& group : plan.groups) compile_group(group, nvrtc, options, edit);
}

}  // namespace graphc::testing
