#include "driver/execution/target.h"

#include <fmt/core.h>

#include <utility>

#include "driver/compile.h"
#include "plan/bundle.h"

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
  if (target.device && !options.architectures_given) {
    if (const auto own = target.device->arch()) options.architectures = {*own};
  }
  return options;
}

Plan load_plan(const std::string& model, const Target& target, const Options& options,
               BuildLog& log) {
  if (is_bundle(model)) return read_bundle(model);
  Options dynamic = options_for(target, options);
  dynamic.shapes.clear();
  const ModelFile file = open_model(model);
  if (!target.device) return plan_reference_program(file, dynamic, log);
  return compile_program(file, dynamic, log).plan;
}

}  // namespace graphc
