#include "driver/compile.h"

#include <optional>

#include "driver/caching/compile_cache.h"
#include "driver/picture.h"
#include "plan/plan_json.h"
#include "support/error.h"

namespace graphc {
namespace {

void check_architectures(const std::vector<std::string>& names) {
  const Nvrtc nvrtc;
  for (const std::string& name : names) nvrtc.check_architecture(name);
}

/// Adds to `warnings` what it tells the log.
KernelReport compile_with(CompileCache& cache, Plan& plan, const Options& options, BuildLog& log,
                          std::vector<std::string>& warnings) {
  plan.architectures = options.architectures;
  // Without a kernel to compile, NVRTC would never see the names.
  if (plan.groups.empty() && options.architectures_given) check_architectures(plan.architectures);
  std::vector<std::string> notices;
  const Tuning tuning = usable_part(options.tuning, plan, options.codegen(), notices);
  log.warn(notices);
  warnings.insert(warnings.end(), notices.begin(), notices.end());
  KernelReport report = timed(log, "kernels", [&] {
    return cache.compile_kernels(plan, options.codegen(), options.jobs, log.on_progress, tuning);
  });
  log.pass_times.back().parts = {{"generate", report.generate_seconds},
                                 {"nvrtc", report.nvrtc_seconds}};
  return report;
}

std::optional<CompiledProgram> find_compiled(CompileCache& cache, const ProgramIdentity& identity,
                                             Wanted wanted, BuildLog& log) {
  const PassTimer timer(log, "find in the cache");
  std::optional<CachedProgram> cached = cache.find_program(identity);
  if (!cached) return std::nullopt;
  CompiledProgram program{.kernels = std::move(cached->report), .program_hit = true};
  try {
    program.summary = parse_summary(cached->record.summary);
    if (wanted == Wanted::plan) {
      program.plan = parse_plan(cached->record.plan);
      attach_kernels(program.plan, std::move(cached->kernels));
    }
  } catch (const InputError& error) {
    log.warn(fmt::format("the cached plan is unusable, and is built again: {}", error.what()));
    return std::nullopt;
  }
  log.warn(cached->record.warnings);
  return program;
}

ProgramRecord record_of(const CompiledProgram& program, std::vector<std::string> warnings) {
  return {write_json([&](JsonWriter& json) { write_summary_fields(json, program.summary); }),
          plan_to_json(program.plan), std::move(warnings)};
}

CompiledProgram find_or_build(const ModelFile& file, const Options& options, Wanted wanted,
                              BuildLog& log) {
  CompileCache cache(options.cache, log.warning_sink());
  const ProgramIdentity identity{file.label(), digest_of(file.bytes), describe_build(options)};
  if (auto found = find_compiled(cache, identity, wanted, log)) return std::move(*found);

  PlannedProgram planned = plan_program(file, options, log);
  CompiledProgram program{
      .kernels = compile_with(cache, planned.built.plan, options, log, planned.warnings)};

  const PassTimer timer(log, "summarise and store");
  program.summary = summarise(planned);
  program.plan = std::move(planned.built.plan);
  if (options.cache.enabled) {
    cache.save_program(identity, record_of(program, std::move(planned.warnings)), program.kernels);
  }
  return program;
}

}  // namespace

CompiledProgram compile_program(const ModelFile& file, const Options& options, BuildLog& log,
                                Wanted wanted) {
  const std::string& picture_path = options.strategy.debug_graphviz_path;
  CompiledProgram program =
      find_or_build(file, options, picture_path.empty() ? wanted : Wanted::plan, log);
  if (!picture_path.empty()) save_debug_picture(program.plan, picture_path);
  return program;
}

KernelReport compile_kernels(Plan& plan, const Options& options, BuildLog& log) {
  CompileCache cache(options.cache, log.warning_sink());
  std::vector<std::string> warnings;
  return compile_with(cache, plan, options, log, warnings);
}

Plan last_compiled_plan(const Options& options, BuildLog& log) {
  return parse_plan(last_compiled_program(options.cache, log.warning_sink()).plan);
}

}  // namespace graphc
