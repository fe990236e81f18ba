#include "driver/execution/tune_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "check/profile/timing.h"
#include "check/verify/verify.h"
#include "driver/compile.h"
#include "driver/execution/input_sizes.h"
#include "driver/execution/library_trials.h"
#include "plan/bundle.h"
#include "plan/statistics.h"
#include "planner/plan_functions.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

using Kernel = TuneReport::Kernel;

/// A smaller gain may be noise, and is not worth leaving the default for.
constexpr double least_gain = 1.02;

class Tuner {
public:
  Tuner(BuiltPlan built, std::vector<ShapeOverride> shapes, Options options, Device& device,
        BuildLog& log)
      : built_(std::move(built)),
        shapes_(std::move(shapes)),
        options_(std::move(options)),
        device_(device),
        log_(log) {}

  /// The kernels that a run launches at these sizes, with their candidates not yet timed.
  std::vector<Kernel> list_kernels(size_t most_candidates) {
    compile({});
    const Launcher launcher(plan(), device_, 0);
    std::map<int32_t, Kernel> kernels;
    for (const DistinctLaunch& launch : launches(launcher)) {
      const int32_t group = launch.step->group;
      if (kernels.contains(group)) continue;
      Kernel& kernel = kernels[group];
      kernel = {group, plan().groups[group].key.digest.hex(), launcher.kernel_of(group).kind,
                op_names(plan(), *launch.step)};
      for (std::string& config : candidates(key_of(plan().groups[group]), options_.codegen())) {
        if (kernel.candidates.size() < most_candidates)
          kernel.candidates.push_back({std::move(config)});
      }
    }
    std::vector<Kernel> listed;
    listed.reserve(kernels.size());
    for (auto& [group, kernel] : kernels) listed.push_back(std::move(kernel));
    return listed;
  }

  /// Compiles candidate `place` of all the kernels together, which keeps every core busy.
  void time_candidates(std::vector<Kernel>& kernels, size_t place) {
    Tuning tuning;
    std::map<int32_t, TuneReport::Candidate*> timed;
    for (Kernel& kernel : kernels) {
      if (place >= kernel.candidates.size()) continue;
      timed[kernel.group] = &kernel.candidates[place];
      tuning.choices[{kernel.key, options_.architectures[0]}] = {kernel.candidates[place].config};
    }
    compile(tuning);
    Launcher launcher(plan(), device_, 0);
    for (const DistinctLaunch& launch : launches(launcher)) {
      if (const auto found = timed.find(launch.step->group); found != timed.end()) {
        found->second->seconds += launch.uses * time_kernel(launcher, launch, options_.run.seed);
      }
    }
  }

  /// A winner that gives wrong values loses to the default.
  void verify_winners(TuneReport& report) {
    Tuning tuning;
    report.record_in(tuning);
    compile(tuning);
    const Verifier verifier(built_, {options_.run.seed, options_.strategy.fast_math});
    Launcher launcher(plan(), device_, 0);
    for (Kernel& kernel : report.kernels) {
      if (kernel.chosen == 0) continue;
      const KernelVerdict verdict = verifier.verify(kernel.group, launcher);
      if (verdict.failure)
        kernel.candidates[std::exchange(kernel.chosen, 0)].fault = verdict.failure->fault;
    }
  }

private:
  const Plan& plan() const { return built_.plan; }

  void compile(const Tuning& tuning) {
    options_.tuning = tuning;
    compile_kernels(built_.plan, options_, log_);
  }

  std::vector<DistinctLaunch> launches(const Launcher& launcher) const {
    LaunchList list = distinct_launches(plan(), launcher, size_inputs(plan(), {}, shapes_));
    std::erase_if(list.launches,
                  [](const DistinctLaunch& launch) { return launch.step->is_setup; });
    return std::move(list.launches);
  }

  BuiltPlan built_;
  std::vector<ShapeOverride> shapes_;
  Options options_;
  Device& device_;
  BuildLog& log_;
};

size_t quickest(const std::vector<TuneReport::Candidate>& candidates) {
  const auto best = std::ranges::min_element(candidates, {}, &TuneReport::Candidate::seconds);
  return best->seconds * least_gain < candidates[0].seconds ? best - candidates.begin() : 0;
}

}  // namespace

bool TuneReport::has_fault() const {
  return std::ranges::any_of(kernels, [](const Kernel& kernel) {
    return std::ranges::any_of(kernel.candidates,
                               [](const Candidate& each) { return !each.fault.empty(); });
  });
}

void TuneReport::record_in(Tuning& tuning) const {
  for (const Kernel& kernel : kernels) {
    const Candidate& chosen = kernel.candidates[kernel.chosen];
    tuning.choices[{kernel.key, architecture}] = {
        chosen.config, card, chosen.seconds, kernel.candidates[0].seconds, kernel.takes_library()};
  }
}

TuneReport tune_program(const std::string& model, const TuneOptions& tune, const Target& target,
                        const Options& options, BuildLog& log,
                        const std::function<void(int, int)>& on_progress) {
  if (is_bundle(model)) {
    throw InputError("{}: tune compiles kernels anew, so it needs the program, not a bundle",
                     printable(model));
  }
  Options built = options_for(target, options);
  if (built.architectures.size() != 1) throw InputError("tune takes at most one --arch");
  if (!tune.fixes_shapes) built.shapes.clear();
  built.tuning = {};
  Tuner tuner(plan_program(open_model(model), built, log).built, options.shapes, built,
              *target.device, log);
  TuneReport report{target.device->name(), built.architectures[0],
                    tuner.list_kernels(tune.most_candidates)};

  size_t rounds = 0;
  for (const Kernel& kernel : report.kernels) rounds = std::max(rounds, kernel.candidates.size());
  for (size_t place = 0; place < rounds; ++place) {
    tuner.time_candidates(report.kernels, place);
    on_progress(static_cast<int>(place + 1), static_cast<int>(rounds));
  }
  for (Kernel& kernel : report.kernels) kernel.chosen = quickest(kernel.candidates);
  tuner.verify_winners(report);
  try {
    if (tune.tries_libraries) try_libraries(model, tune, target, options, log, report);
  } catch (const Error& error) {
    // The configs that were chosen are still worth recording.
    if (error.exit_code() == ExitCode::bug) throw;
    log.warn(fmt::format("NVIDIA's libraries were not all tried: {}", error.what()));
  }
  return report;
}

}  // namespace graphc
