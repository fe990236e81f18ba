#include "driver/execution/profile_program.h"

#include <map>
#include <utility>

#include "driver/execution/input_sizes.h"
#include "driver/execution/loading.h"
#include "plan/statistics.h"
#include "runtime/architecture.h"
#include "support/error.h"

namespace graphc {
namespace {

using Row = ProfileReport::Row;

void note_other_steps(const Plan& plan, ProfileReport& report) {
  for_each_step(plan.steps, [&](const Step& step) {
    using enum Step::Kind;
    if (!step.blocks.empty()) report.has_control_flow = true;
    if (step.kind != kernel && step.kind != read && step.kind != check && step.blocks.empty())
      ++report.steps_not_estimated;
  });
}

}  // namespace

ProfileReport::Totals ProfileReport::totals() const {
  Totals sum;
  for (const Row& row : rows) {
    if (row.is_setup) continue;
    sum.launches += row.uses;
    sum.bytes += row.uses * row.bytes;
    sum.estimated_seconds += row.uses * row.estimate.seconds;
    sum.roofline_seconds += row.uses * row.estimate.roofline_seconds;
  }
  return sum;
}

ProfileReport profile_program(const std::string& model, const ProfileOptions& profile,
                              const Target& target, const Options& options, BuildLog& log,
                              const std::function<void(int, int)>& on_progress) {
  const GpuModel& gpu = gpu_model(profile.gpu.empty() ? gpu_model_names().front() : profile.gpu);
  const bool follows_gpu = !profile.gpu.empty() && !target.device->arch();
  Options built = options;
  if (follows_gpu && !options.architectures_given) built.architectures = {std::string(gpu.arch)};
  std::optional<std::map<std::string, Tensor>> given;  // Read once, since one may be a pipe.
  const auto input_symbols = [&](const Plan& plan) {
    if (!given) given = read_given_inputs(plan, options.run);
    return size_inputs(plan, *given, options.shapes);
  };
  const Plan plan = load_plan(model, target, built, log, [&](const Plan& guessed) {
    const Bindings symbols = input_symbols(guessed);
    InputSizes sizes;
    for (const NamedView& input : guessed.inputs)
      sizes.push_back(symbols.evaluate(input.view.shape));
    return sizes;
  });
  const size_t architecture = follows_gpu
                                  ? nearest_architecture(plan.architectures, gpu.arch).value_or(0)
                                  : choose_architecture(plan, *target.device);
  Launcher launcher(plan, *target.device, architecture);
  const LaunchList list = distinct_launches(plan, launcher, input_symbols(plan));
  if (list.steps_left_out > 0) {
    log.warn(fmt::format("{} launches cannot happen at these sizes and are left out",
                         list.steps_left_out));
  }

  const PassTimer timer(log, "profile");
  ProfileReport report{target.kind, launcher.architecture(), std::string(gpu.name)};
  note_other_steps(plan, report);
  for (const DistinctLaunch& launch : list.launches) {
    const int32_t group = launch.step->group;
    Row row{plan.groups[group].key.digest.hex(),
            launcher.kernel_of(group).kind,
            op_names(plan, *launch.step),
            *launch.variant,
            launch.sizes,
            launch.sizes_are_assumed,
            launch.uses,
            launch.moved_bytes,
            count_launch(plan, architecture, launch, profile.every_block, options.run.seed)};
    row.estimate = estimate_launch(row.counts.counted, gpu);
    row.is_setup = launch.step->is_setup;
    row.is_for_split = launch.step->split_bytes.has_value();
    if (target.kind == "cuda") row.time = time_launch(launcher, launch, options.run.seed);
    report.rows.push_back(std::move(row));
    on_progress(static_cast<int>(report.rows.size()), static_cast<int>(list.launches.size()));
  }
  return report;
}

}  // namespace graphc
