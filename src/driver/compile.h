#pragma once

#include "driver/caching/kernel_report.h"
#include "driver/pipeline.h"
#include "driver/program_summary.h"

namespace graphc {

struct CompiledProgram {
  ProgramSummary summary;
  Plan plan;  ///< Empty if only the summary was wanted and the cache had it.
  KernelReport kernels;
  /// The cache had the whole program: no reader and no pass ran.
  bool program_hit = false;
};

enum class Wanted : uint8_t { plan, summary };

/// plan_program and compile_kernels, unless the cache holds their result. Either way the log gets
/// the same warnings, and the cache remembers this as the last program.
CompiledProgram compile_program(const ModelFile& file, const Options& options, BuildLog& log,
                                Wanted wanted = Wanted::plan);

/// Fills in `plan.architectures` and each group's kernels, from the cache or by compiling.
KernelReport compile_kernels(Plan& plan, const Options& options, BuildLog& log);

/// What compile_program last gave with this cache, without the kernels' code. Throws InputError.
Plan last_compiled_plan(const Options& options, BuildLog& log);

}  // namespace graphc
