#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/cache_options.h"
#include "driver/caching/kernel_report.h"
#include "driver/tuning.h"
#include "plan/plan.h"

namespace graphc {

/// What a program-level entry is named by, apart from graphc and NVRTC themselves.
struct ProgramIdentity {
  std::string label;    ///< For people; not part of the name.
  Digest file;          ///< Of the program file's bytes.
  std::string options;  ///< Every option that can change a ProgramRecord or a kernel, as text.
};

/// What a build leaves for the next one. The cache does not look inside the texts.
struct ProgramRecord {
  std::string summary;  ///< All that a warm `compile` prints, so that it need not parse the plan.
  std::string plan;
  std::vector<std::string> warnings;
};

/// A program whose kernels were all found whole.
struct CachedProgram {
  ProgramRecord record;
  KernelReport report;
  std::vector<CompiledKernel> kernels;  ///< One for each of `report.rows`.
};

/// The cache and the kernel compiler behind one command. With the cache off it finds nothing,
/// saves nothing, and compiles every use of a group on one thread.
class CompileCache {
public:
  /// Starts to identify NVRTC in the background, so make it before reading the program.
  /// Throws InputError for options that contradict each other.
  CompileCache(const CacheOptions& options, WarningSink warn);
  ~CompileCache();

  /// Does not load NVRTC. A hit becomes the last compiled program.
  std::optional<CachedProgram> find_program(const ProgramIdentity& identity);

  /// Fills in each group's kernels, for `plan.architectures`; `options.arch` is ignored.
  /// `jobs` 0 means the usable cores. Throws CheckFailure for a miss under `require_cached`.
  KernelReport compile_kernels(Plan& plan, const CodegenOptions& options, int jobs,
                               const CompileProgress& progress = {}, const Tuning& tuning = {});

  /// It becomes the last compiled program.
  void save_program(const ProgramIdentity& identity, const ProgramRecord& record,
                    const KernelReport& report);

  /// Why each kernel that compile_kernels would compile is not in the cache. Compiles nothing.
  std::vector<ExplainedMiss> explain_misses(const Plan& plan, const CodegenOptions& options,
                                            const Tuning& tuning = {});

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Moves a cached program's kernels into the plan that was parsed from its record.
void attach_kernels(Plan& plan, std::vector<CompiledKernel> kernels);

/// The program that was last compiled with this cache. Needs no NVRTC. Throws InputError.
ProgramRecord last_compiled_program(const CacheOptions& options, WarningSink warn);

}  // namespace graphc
