#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "cache/cache.h"
#include "driver/caching/kernel_report.h"
#include "driver/caching/toolchain.h"

namespace graphc {

struct KernelRequest {
  const Key* key = nullptr;
  CodegenOptions options;
  int uses = 1;
};

struct KernelBatch {
  std::vector<CompiledKernel> kernels;  ///< In the order of the requests, as are the report's rows.
  KernelReport report;
};

/// Turns keys into kernels. Many threads may call one object at once, and it compiles each key
/// once. So do, as a rule, all the processes that share its cache.
class KernelCompiler {
public:
  /// With a null `cache` nothing is shared: each use of a key is compiled, on one thread.
  KernelCompiler(Toolchain& toolchain, cache::Cache* cache, bool require_cached = false)
      : toolchain_(toolchain), cache_(cache), require_cached_(require_cached) {}

  /// Compiles the misses, slowest first, on up to `jobs` threads; 0 means the usable cores.
  /// Throws CheckFailure instead under `require_cached`.
  KernelBatch compile(const std::vector<KernelRequest>& requests, int jobs = 0,
                      const CompileProgress& progress = {});

private:
  struct Job;

  /// Whoever holds the mutex of an empty slot fills it.
  struct Slot {
    std::mutex mutex;
    std::optional<CompiledKernel> kernel;
  };

  void compile_every_use(std::vector<Job>& jobs, const CompileProgress& progress);
  /// Returns the misses.
  std::vector<Job*> look_up(std::vector<Job>& jobs);
  void compile_misses(std::vector<Job*> misses, int threads, const CompileProgress& progress);
  void compile_once(Job& job);
  void generate(Job& job);
  void run_nvrtc(Job& job);
  Slot& slot_for(const Digest& entry);

  Toolchain& toolchain_;
  cache::Cache* cache_;
  bool require_cached_;
  std::mutex slots_mutex_;
  std::map<Digest, Slot> slots_;
};

}  // namespace graphc
