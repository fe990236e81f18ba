#include "driver/execution/verify_program.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>

#include "check/emulator_device.h"
#include "driver/compile.h"
#include "driver/execution/reproducer.h"
#include "plan/bundle.h"
#include "plan/statistics.h"
#include "planner/plan_functions.h"
#include "support/error.h"
#include "support/file.h"
#include "support/parallel.h"
#include "support/text.h"

namespace graphc {
namespace {

struct Subject {
  BuiltPlan built;
  Options options;
  Bindings sizes;
};

Subject load_subject(const std::string& model, const Options& options, BuildLog& log) {
  if (is_key_file(model)) {
    const Reproducer reproducer = read_reproducer(model, options);
    return {plan_of_key(reproducer.key), reproducer.options, reproducer.sizes};
  }
  if (is_bundle(model)) {
    throw InputError("{}: verify compares kernels with the program, so it needs that, not a bundle",
                     printable(model));
  }
  return {plan_program(open_model(model), options, log).built, options};
}

/// A GPU runs one architecture, a kernel at a time. Emulators run them all, side by side.
/// After a fault a GPU runs nothing more, so the verdicts end there.
std::vector<KernelVerdict> verify_kernels(const Subject& subject, const Target& target,
                                          const std::function<void(int, int)>& on_progress) {
  const Plan& plan = subject.built.plan;
  const Options& options = subject.options;
  const Verifier verifier(subject.built,
                          {options.run.seed, options.strategy.fast_math, subject.sizes});
  const bool is_gpu = target.kind == "cuda";
  const size_t architectures = is_gpu ? 1 : plan.architectures.size();
  const int threads = is_gpu ? 1 : options.jobs > 0 ? options.jobs : usable_cores();

  std::vector<KernelVerdict> verdicts(plan.groups.size() * architectures);
  std::mutex progress_mutex;
  int done = 0;
  bool has_stopped = false;
  parallel_for(verdicts.size(), threads, [&](size_t row) {
    if (is_gpu && has_stopped) return;
    const std::unique_ptr<Device> emulator = is_gpu ? nullptr : make_emulator_device();
    Launcher launcher(plan, is_gpu ? *target.device : *emulator,
                      is_gpu ? choose_architecture(plan, *target.device) : row % architectures);
    verdicts[row] = verifier.verify(static_cast<int32_t>(row / architectures), launcher);
    const std::lock_guard lock(progress_mutex);
    if (is_gpu) has_stopped = verdicts[row].failure && verdicts[row].failure->is_device_fault;
    on_progress(++done, static_cast<int>(verdicts.size()));
  });
  verdicts.resize(done);
  return verdicts;
}

/// Every op of every step that launches the group, so that no other site brings the kernel back.
std::string ops_to_deny(const Plan& plan, int32_t group) {
  std::set<std::string> names;
  for_each_step(plan.steps, [&](const Step& step) {
    if (step.kind != Step::Kind::kernel || step.group != group) return;
    for (const std::string& name : op_names(plan, step)) names.insert(name);
  });
  return join({names.begin(), names.end()}, ";");
}

/// The path; empty if it cannot be written, which must not hide the failure.
std::string save_reproducer(const Subject& subject, const KernelVerdict& verdict,
                            const std::string& folder, BuildLog& log) {
  const Key key = key_of(subject.built.plan.groups[verdict.group]);
  const std::string name =
      fmt::format("{}.{}.key", key.digest.hex().substr(0, 12), verdict.architecture);
  std::string path = (std::filesystem::path(folder) / name).string();
  try {
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    write_file_atomically(
        path, write_reproducer(key, verdict.failure->sizes, verdict.architecture, subject.options));
    return path;
  } catch (const MachineError& error) {
    log.warn(error.what());
    return "";
  }
}

}  // namespace

VerifyReport verify_program(const std::string& model, const std::string& folder,
                            const Target& target, const Options& options, BuildLog& log,
                            const std::function<void(int, int)>& on_progress) {
  Subject subject = load_subject(model, options, log);
  subject.options = options_for(target, subject.options);
  Plan& plan = subject.built.plan;
  compile_kernels(plan, subject.options, log);

  VerifyReport report{target.kind};
  const std::vector<const Step*> launches = first_launches(plan);
  std::vector<KernelVerdict> verdicts =
      timed(log, "verify", [&] { return verify_kernels(subject, target, on_progress); });
  const size_t rows_run = verdicts.size();
  if (target.kind == "cuda" && !plan.groups.empty()) {
    const std::string architecture = verdicts.front().architecture;
    report.architectures_not_checked = plan.architectures;
    std::erase(report.architectures_not_checked, architecture);
    while (verdicts.size() < plan.groups.size()) {
      verdicts.push_back({static_cast<int32_t>(verdicts.size()), architecture});
    }
  }
  for (const KernelVerdict& verdict : verdicts) {
    const PlanGroup& group = plan.groups[verdict.group];
    VerifyReport::Kernel kernel{group.key.digest.hex(), group.kernels.front().kind,
                                op_names(plan, *launches[verdict.group]), verdict,
                                report.kernels.size() < rows_run};
    if (verdict.failure) {
      kernel.sizes = describe_sizes(key_of(group), verdict.failure->sizes);
      kernel.deny_ops = ops_to_deny(plan, verdict.group);
      kernel.reproducer =
          is_key_file(model) ? model : save_reproducer(subject, verdict, folder, log);
    }
    report.kernels.push_back(std::move(kernel));
  }
  return report;
}

}  // namespace graphc
