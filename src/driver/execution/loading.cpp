#include "driver/execution/loading.h"

#include <memory>
#include <optional>
#include <utility>

#include "check/full_host_code.h"
#include "driver/execution/input_sizes.h"
#include "driver/execution/parameters.h"
#include "frontend/npy.h"
#include "plan/bundle.h"
#include "plan/statistics.h"
#include "planner/plan_functions.h"
#include "runtime/model.h"
#include "runtime/seeded.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

std::vector<Tensor> gather_inputs(const Plan& plan, const Options& options) {
  const std::map<std::string, Tensor> given = read_given_inputs(plan, options.run);
  for (const NamedView& input : plan.inputs) {
    if (options.run.random_inputs || given.contains(input.name)) continue;
    throw InputError("input '{0}', {1}, is missing; add --input {0}=FILE.npy or --random-inputs",
                     printable(input.name), describe_type(plan, input.view));
  }

  const Bindings sizes = size_inputs(plan, given, options.shapes);
  std::vector<Tensor> inputs;
  for (const NamedView& input : plan.inputs) {
    const auto found = given.find(input.name);
    inputs.push_back(found != given.end() ? found->second
                                          : seeded_input(options.run.seed, input.name,
                                                         plan.buffers[input.view.buffer].dtype,
                                                         sizes.evaluate(input.view.shape)));
  }
  return inputs;
}

}  // namespace

std::map<std::string, Tensor> read_given_inputs(const Plan& plan, const RunOptions& options) {
  std::map<std::string, Tensor> given;
  for (const auto& [name, file] : options.inputs)
    given[input_named(plan, name).name] = read_npy(file);
  return given;
}

LoadedProgram load_for_run(const std::string& model, const Target& target, const Options& options,
                           BuildLog& log) {
  std::optional<std::vector<Tensor>> inputs;  // Read once, since one may be a pipe.
  const auto sizes_of_run = [&](const Plan& plan) {
    InputSizes sizes;
    for (const Tensor& input : inputs.emplace(gather_inputs(plan, options))) {
      sizes.push_back(input.dims);
    }
    return sizes;
  };
  Bundle bundle = is_bundle(model)
                      ? open_bundle(model, Checksums::verify, check_plan_functions)
                      : Bundle{load_plan(model, target, options, log, sizes_of_run), true};
  bundle.plan.reuse_buffers = bundle.plan.reuse_buffers && options.strategy.enable_inplace;
  check_executable(bundle.plan, full_host_code(1));

  LoadedProgram program{std::move(bundle.plan), bundle.has_checksum};
  const Plan& plan = program.plan;
  program.inputs = inputs ? std::move(*inputs) : gather_inputs(plan, options);
  program.weights = !bundle.weights_path.empty() && options.run.params.empty()
                        ? map_weights(bundle.weights_path, plan, bundle.weights_checksum)
                        : weights_of(std::make_shared<std::vector<Tensor>>(
                              gather_parameters(plan, model, options.run)));
  return program;
}

}  // namespace graphc
