#include "driver/caching/kernel_compiler.h"

#include <algorithm>
#include <ctime>
#include <functional>

#include "driver/caching/kernel_entry.h"
#include "support/error.h"
#include "support/parallel.h"

namespace graphc {
namespace {

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

/// Adds the CPU time of `stage` to `seconds`, and the key to any bug that it reports.
void run_stage(const KernelRequest& request, double& seconds, const std::function<void()>& stage) {
  const double start = thread_cpu_seconds();
  try {
    stage();
  } catch (const InternalError& error) {
    throw InternalError("{}\nThis is group {}, compiled for {}:\n{}", error.what(),
                        request.key->digest.hex(), request.options.arch, request.key->text);
  }
  seconds += thread_cpu_seconds() - start;
}

class ProgressCounter {
public:
  ProgressCounter(const CompileProgress& progress, size_t total)
      : progress_(progress), total_(static_cast<int>(total)) {
    if (progress_ && total_ > 0) progress_(0, total_);
  }

  void advance() {
    const std::lock_guard lock(mutex_);
    if (progress_) progress_(++done_, total_);
  }

private:
  const CompileProgress& progress_;
  int total_;
  int done_ = 0;
  std::mutex mutex_;
};

}  // namespace

struct KernelCompiler::Job {
  const KernelRequest* request = nullptr;
  KernelRecipe recipe;
  cache::EntryId id;
  CompiledKernel kernel;
  int compilations = 0;
  double generate_seconds = 0;
  double nvrtc_seconds = 0;
};

KernelBatch KernelCompiler::compile(const std::vector<KernelRequest>& requests, int jobs,
                                    const CompileProgress& progress) {
  std::vector<Job> work;
  for (const KernelRequest& request : requests) {
    const KernelRecipe recipe = make_recipe(*request.key, request.options, toolchain_);
    work.push_back({&request, recipe, entry_id(recipe)});
  }

  KernelBatch batch;
  KernelReport& report = batch.report;
  if (cache_ == nullptr) {
    report.threads = 1;
    compile_every_use(work, progress);
  } else if (std::vector<Job*> misses = look_up(work); !misses.empty()) {
    report.threads = std::min(jobs > 0 ? jobs : usable_cores(), static_cast<int>(misses.size()));
    compile_misses(std::move(misses), report.threads, progress);
    cache_->upload();
  }

  for (Job& job : work) {
    const bool hit = job.compilations == 0;
    report.rows.push_back({job.id.digest, hit});
    if (cache_ != nullptr) ++(hit ? report.hits : report.misses);
    report.compiled += job.compilations;
    report.generate_seconds += job.generate_seconds;
    report.nvrtc_seconds += job.nvrtc_seconds;
    batch.kernels.push_back(std::move(job.kernel));
  }
  return batch;
}

void KernelCompiler::compile_every_use(std::vector<Job>& jobs, const CompileProgress& progress) {
  size_t total = 0;
  for (const Job& job : jobs) total += std::max(job.request->uses, 1);
  ProgressCounter counter(progress, total);

  for (Job& job : jobs) {
    do {
      const std::string earlier = job.kernel.cubin;
      generate(job);
      run_nvrtc(job);
      ensure(job.compilations == 1 || job.kernel.cubin == earlier, "equal keys give equal kernels");
      counter.advance();
    } while (job.compilations < job.request->uses);
  }
}

std::vector<KernelCompiler::Job*> KernelCompiler::look_up(std::vector<Job>& jobs) {
  std::vector<cache::EntryId> ids;
  for (const Job& job : jobs) ids.push_back(job.id);
  const std::vector<std::optional<cache::Entry>> entries = cache_->get(ids);

  std::vector<Job*> misses;
  for (size_t index = 0; index < jobs.size(); ++index) {
    if (entries[index]) {
      jobs[index].kernel = kernel_in(*entries[index]);
    } else {
      misses.push_back(&jobs[index]);
    }
  }
  if (require_cached_ && !misses.empty()) {
    const KernelRequest& first = *misses.front()->request;
    throw CheckFailure(
        "--require-cached: {} of {} kernels are not in the cache, first group {} for {}. "
        "`graphc explain` says why",
        misses.size(), jobs.size(), first.key->digest.hex(), first.options.arch);
  }
  return misses;
}

void KernelCompiler::compile_misses(std::vector<Job*> misses, int threads,
                                    const CompileProgress& progress) {
  ProgressCounter counter(progress, misses.size());
  // Generating is quick, and the length of the source foretells NVRTC's time.
  parallel_for(misses.size(), threads, [&](size_t index) { generate(*misses[index]); });
  std::ranges::stable_sort(misses, std::greater(),
                           [](const Job* job) { return job->kernel.source.size(); });
  parallel_for(misses.size(), threads, [&](size_t index) {
    compile_once(*misses[index]);
    counter.advance();
  });
}

void KernelCompiler::compile_once(Job& job) {
  Slot& slot = slot_for(job.id.digest);
  const std::lock_guard among_threads(slot.mutex);
  if (slot.kernel) {
    job.kernel = *slot.kernel;
    return;
  }
  const cache::FileLock among_processes = cache_->lock(job.id);
  if (const std::optional<cache::Entry> entry = cache_->get_local(job.id)) {
    job.kernel = kernel_in(*entry);
  } else {
    run_nvrtc(job);
    cache_->put(make_kernel_entry(job.recipe, job.kernel, toolchain_.nvrtc_version()));
  }
  slot.kernel = job.kernel;
}

void KernelCompiler::generate(Job& job) {
  run_stage(*job.request, job.generate_seconds,
            [&] { job.kernel = toolchain_.generate(*job.request->key, job.request->options); });
}

void KernelCompiler::run_nvrtc(Job& job) {
  run_stage(*job.request, job.nvrtc_seconds,
            [&] { toolchain_.compile(job.kernel, *job.request->key, job.request->options); });
  ++job.compilations;
}

KernelCompiler::Slot& KernelCompiler::slot_for(const Digest& entry) {
  const std::lock_guard lock(slots_mutex_);
  return slots_[entry];
}

}  // namespace graphc
