#include "driver/pipeline.h"

#include "driver/op_catalogue.h"
#include "driver/precision.h"
#include "frontend/read_program.h"
#include "support/error.h"

namespace graphc {
namespace {

struct LoweredFile {
  ProgramFormat format;
  LoweredProgram lowered;
  std::vector<bool> keeps_float32;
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
  check_precision(options.strategy.fusion.precision, program, options.architectures);
  FilterResult filtered =
      timed(log, "filter", [&] { return filter_ops(program, options.strategy.filter); });
  LoweredProgram lowered = run_pass(file, log, "lower", [&] {
    return lower_program(program,
                         {options.shapes, std::move(filtered.exclusions), options.example_sizes});
  });
  lowered.warnings.insert(lowered.warnings.begin(), filtered.warnings.begin(),
                          filtered.warnings.end());
  std::vector<bool> keeps_float32 = options.strategy.fusion.keeps_float32;
  const std::vector<std::string> unmatched =
      keep_in_float32(options.strategy.keep_float32, program, keeps_float32);
  lowered.warnings.insert(lowered.warnings.end(), unmatched.begin(), unmatched.end());
  log.warn(lowered.warnings);
  return {program.format, std::move(lowered), std::move(keeps_float32)};
}

}  // namespace

PlannedProgram plan_program(const ModelFile& file, const Options& options, BuildLog& log) {
  LoweredFile source = read_and_lower(file, options, log);
  FusionOptions fusion = options.strategy.fusion;
  fusion.keeps_float32 = std::move(source.keeps_float32);
  // CINN takes no product and no convolution.
  if (options.strategy.filter.cinn_deny_list) fusion.products = Products::library;
  BuiltPlan built = run_pass(file, log, "fuse and plan", [&] {
    Graph& graph = source.lowered.graph;
    // A tuning file names kernels, so it takes a plan to see which ops it leaves to a library.
    if (options.tuning.names_library()) {
      for (const int32_t op :
           library_ops(options.tuning, build_plan(graph, fusion), options.architectures))
        graph.ops[op].is_filtered_out = true;
    }
    return build_plan(std::move(graph), fusion);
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
