#pragma once

#include <optional>
#include <vector>

#include "driver/pipeline.h"

namespace graphc {

/// What one build took. None of it goes into a bundle.
struct CompileStatistics {
  int compiled = 0;  ///< NVRTC compilations.
  int threads = 0;
  /// The plan came from the cache: no reader and no pass ran.
  bool program_hit = false;
  // These count pairs of a unique group and an architecture.
  int hits = 0;
  int misses = 0;
  /// The names of the cache entries, by group and then by architecture.
  std::vector<std::vector<Digest>> entries;
};

struct CompiledProgram {
  ProgramFacts facts;
  Plan plan;
  CompileStatistics statistics;
};

/// Fills in `plan.architectures` and each group's kernels, from the cache or by compiling.
CompileStatistics compile_kernels(Plan& plan, const Options& options, BuildLog& log);

/// plan_program and compile_kernels, unless the cache holds their result. Either way the log gets
/// the same warnings, and the cache remembers this as the last program.
CompiledProgram compile_program(const ModelFile& file, const Options& options, BuildLog& log);

/// The plan that compile_program last gave with this cache. Its groups may lack their kernels.
std::optional<Plan> last_compiled_plan(const Options& options, BuildLog& log);

}  // namespace graphc
