#include "driver/pipeline.h"

#include "driver/op_catalogue.h"
#include "frontend/read_program.h"
#include "support/error.h"

namespace graphc {
namespace {

struct LoweredFile {
  ProgramFormat format;
  LoweredProgram lowered;
};

/// The passes know the place and the cause of bad input, but not the file.
template <typename Pass>
auto run_pass(const ModelFile& file, BuildLog& log, const char* name, const Pass& pass) {
  try {
    return timed(log, name, pass);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.label(), error.what());
  }
}

FilterResult filter_ops(const Program& program, const OpFilter& filter) {
  return filter.takes_all() ? FilterResult{} : apply_filter(filter, program, op_vocabulary());
}

/// The program is gone when this returns, so that it and the plan are never in memory together.
LoweredFile read_and_lower(const ModelFile& file, const Options& options, BuildLog& log) {
  const Program program = timed(log, "read", [&] { return read_program(file); });
  FilterResult filtered =
      timed(log, "filter", [&] { return filter_ops(program, options.strategy.filter); });
  LoweredProgram lowered = run_pass(file, log, "lower", [&] {
    return lower_program(program, {options.shapes, std::move(filtered.exclusions)});
  });
  lowered.warnings.insert(lowered.warnings.begin(), filtered.warnings.begin(),
                          filtered.warnings.end());
  log.warn(lowered.warnings);
  return {program.format, std::move(lowered)};
}

}  // namespace

PlannedProgram plan_program(const ModelFile& file, const Options& options, BuildLog& log) {
  LoweredFile source = read_and_lower(file, options, log);
  BuiltPlan built = run_pass(file, log, "fuse and plan", [&] {
    return build_plan(std::move(source.lowered.graph), options.strategy.fusion);
  });
  built.plan.reuse_buffers = options.strategy.enable_inplace;
  return {std::move(built), source.format, source.lowered.shape_cache_hits,
          std::move(source.lowered.warnings)};
}

Plan plan_reference_program(const ModelFile& file, const Options& options, BuildLog& log) {
  LoweredFile source = read_and_lower(file, options, log);
  return run_pass(file, log, "plan",
                  [&] { return build_reference_plan(std::move(source.lowered.graph)); });
}

}  // namespace graphc
