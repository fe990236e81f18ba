#include "driver/caching/compile_cache.h"

#include "driver/caching/kernel_compiler.h"
#include "driver/caching/kernel_entry.h"
#include "driver/caching/miss_explanation.h"
#include "driver/caching/program_entry.h"
#include "planner/plan_functions.h"
#include "support/error.h"

namespace graphc {
namespace {

std::unique_ptr<cache::Cache> open_cache(const CacheOptions& options, const WarningSink& warn) {
  if (options.enabled) return std::make_unique<cache::Cache>(options, warn);
  if (options.require_cached) throw InputError("--require-cached needs the cache, which is off");
  return nullptr;
}

std::vector<Key> keys_of(const Plan& plan) {
  std::vector<Key> keys;
  for (const PlanGroup& group : plan.groups) keys.push_back(key_of(group));
  return keys;
}

std::vector<KernelRequest> requests_for(const Plan& plan, const std::vector<Key>& keys,
                                        CodegenOptions options, const Tuning& tuning) {
  std::vector<KernelRequest> requests;
  for (size_t group = 0; group < keys.size(); ++group) {
    for (const std::string& arch : plan.architectures) {
      options.arch = arch;
      options.config = tuning.config_of(keys[group].digest, arch);
      requests.push_back({&keys[group], options, plan.groups[group].uses});
    }
  }
  return requests;
}

}  // namespace

struct CompileCache::Parts {
  Parts(const CacheOptions& options, const WarningSink& warn)
      : cache(open_cache(options, warn)),
        may_hit(cache && cache->may_hold_entries()),
        toolchain(cache.get()),
        compiler(toolchain, cache.get(), options.require_cached) {}

  std::unique_ptr<cache::Cache> cache;
  /// If not, planning can start without waiting for NVRTC's digest.
  bool may_hit;
  InstalledToolchain toolchain;
  KernelCompiler compiler;
};

CompileCache::CompileCache(const CacheOptions& options, WarningSink warn)
    : parts_(std::make_unique<Parts>(options, warn)) {}

CompileCache::~CompileCache() = default;

std::optional<CachedProgram> CompileCache::find_program(const ProgramIdentity& identity) {
  if (!parts_->may_hit) return std::nullopt;
  cache::Cache& cache = *parts_->cache;
  const std::optional<cache::Entry> entry =
      std::move(cache.get({entry_id(identity, parts_->toolchain)}).front());
  if (!entry) return std::nullopt;

  CachedProgram program{record_in(*entry)};
  for (const std::optional<cache::Entry>& kernel : cache.get(kernel_ids_in(*entry))) {
    if (!kernel) return std::nullopt;
    program.kernels.push_back(kernel_in(*kernel));
    program.report.rows.push_back({kernel->id.digest, true});
    ++program.report.hits;
  }
  remember_last_program(cache, entry->id, identity.label);
  return program;
}

KernelReport CompileCache::compile_kernels(Plan& plan, const CodegenOptions& options, int jobs,
                                           const CompileProgress& progress, const Tuning& tuning) {
  const std::vector<Key> keys = keys_of(plan);
  KernelBatch batch =
      parts_->compiler.compile(requests_for(plan, keys, options, tuning), jobs, progress);
  attach_kernels(plan, std::move(batch.kernels));
  return batch.report;
}

void CompileCache::save_program(const ProgramIdentity& identity, const ProgramRecord& record,
                                const KernelReport& report) {
  if (!parts_->cache) return;
  const cache::Entry entry = make_program_entry(identity, record, report, parts_->toolchain);
  parts_->cache->put(entry);
  parts_->cache->upload();
  remember_last_program(*parts_->cache, entry.id, identity.label);
  parts_->may_hit = true;
}

std::vector<ExplainedMiss> CompileCache::explain_misses(const Plan& plan,
                                                        const CodegenOptions& options,
                                                        const Tuning& tuning) {
  std::vector<ExplainedMiss> misses;
  const std::vector<Key> keys = keys_of(plan);
  const std::vector<KernelRequest> requests = requests_for(plan, keys, options, tuning);
  for (auto& [index, miss] : find_misses(requests, parts_->toolchain, parts_->cache.get())) {
    miss.group = static_cast<int>(index / plan.architectures.size());
    misses.push_back(std::move(miss));
  }
  return misses;
}

void attach_kernels(Plan& plan, std::vector<CompiledKernel> kernels) {
  ensure(kernels.size() == plan.groups.size() * plan.architectures.size(),
         "each group has a kernel for each architecture");
  auto next = std::make_move_iterator(kernels.begin());
  const auto count = static_cast<ptrdiff_t>(plan.architectures.size());
  for (PlanGroup& group : plan.groups) {
    group.kernels.assign(next, next + count);
    next += count;
    for (const CompiledKernel& kernel : group.kernels) {
      for (const Variant& variant : kernel.variants) {
        if (variant.dynamic_shared_bytes > 0) plan.version = 2;
      }
    }
  }
}

}  // namespace graphc
