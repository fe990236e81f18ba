#pragma once

#include "driver/build_log.h"
#include "driver/options.h"
#include "frontend/model_file.h"
#include "planner/build_plan.h"

namespace graphc {

struct PlannedProgram {
  BuiltPlan built;
  ProgramFormat format = ProgramFormat::pir;
  int shape_cache_hits = 0;
  std::vector<std::string> warnings;  ///< The log has them too.
};

/// Reads, filters, lowers and fuses. Uses neither the cache nor NVRTC; driver/compile.h goes on
/// from here. Throws InputError, with the file's name.
PlannedProgram plan_program(const ModelFile& file, const Options& options, BuildLog& log);

/// The program as unfused primitives, for the reference evaluator.
Plan plan_reference_program(const ModelFile& file, const Options& options, BuildLog& log);

}  // namespace graphc
