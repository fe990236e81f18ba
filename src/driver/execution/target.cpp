#include "driver/execution/target.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "check/emulator_device.h"
#include "codegen/nvrtc.h"
#include "cuda/cuda_device.h"
#include "driver/compile.h"
#include "driver/execution/replanning.h"
#include "plan/bundle.h"
#include "planner/plan_functions.h"
#include "runtime/architecture.h"
#include "support/error.h"

namespace graphc {

Target open_target(const std::string& choice) {
  if (choice == "reference") return {nullptr, choice, "the reference evaluator"};
  if (choice == "emulator") return {make_emulator_device(), choice, "the emulator"};
  std::unique_ptr<Device> gpu = choice == "cuda" ? make_cuda_device() : try_make_cuda_device();
  if (!gpu) return {make_emulator_device(), "emulator", "the emulator (no GPU answered)"};
  std::string description = fmt::format("cuda ({}, {})", gpu->name(), gpu->arch().value_or(""));
  return {std::move(gpu), "cuda", std::move(description)};
}

Options options_for(const Target& target, Options options) {
  const std::optional<std::string> own = target.device ? target.device->arch() : std::nullopt;
  if (!own || options.architectures_given) return options;
  const Nvrtc nvrtc;
  const std::vector<std::string> known = nvrtc.architectures();
  const std::optional<size_t> nearest = nearest_architecture(known, *own);
  if (!nearest) {
    throw MachineError(
        "{} ({}) is older than any card that NVRTC {} compiles for. Point GRAPHC_NVRTC at an older "
        "NVRTC, or use --device emulator",
        target.device->name(), *own, nvrtc.version());
  }
  options.architectures = {known[*nearest]};
  return options;
}

Plan load_plan(const std::string& model, const Target& target, const Options& options,
               BuildLog& log, const SizesOfRun& sizes_of_run) {
  if (is_bundle(model)) return read_bundle(model, Checksums::verify, check_plan_functions);
  Options dynamic = options_for(target, options);
  dynamic.shapes.clear();
  const ModelFile file = open_model(model);
  Plan plan = target.device ? compile_program(file, dynamic, log).plan
                            : plan_reference_program(file, dynamic, log);
  if (!sizes_of_run || !has_guesses(plan)) return plan;
  std::optional<Plan> other =
      replan_for_sizes(plan, sizes_of_run(plan), file, target, dynamic, log);
  return std::move(other ? *other : plan);
}

}  // namespace graphc
