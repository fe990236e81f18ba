#include "driver/execution/parameters.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "frontend/model_file.h"
#include "frontend/weights.h"
#include "plan/bundle.h"
#include "runtime/seeded.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

std::vector<WeightSpec> weight_specs(const Plan& plan) {
  std::vector<WeightSpec> specs;
  for (const NamedView& parameter : plan.parameters) {
    WeightSpec spec{parameter.name, plan.buffers[parameter.view.buffer].dtype};
    for (const Dim& dim : parameter.view.shape) {
      spec.dims.push_back(dim.is_constant() ? dim.constant() : -1);
    }
    specs.push_back(std::move(spec));
  }
  return specs;
}

}  // namespace

std::vector<Tensor> gather_parameters(const Plan& plan, const std::string& model,
                                      const RunOptions& options) {
  const std::vector<WeightSpec> specs = weight_specs(plan);
  if (!options.params.empty()) return read_weights(options.params, specs);
  if (specs.empty()) return {};
  const bool from_bundle = is_bundle(model);
  if (!from_bundle) {
    if (const auto path = find_weights(locate_model(model), specs)) {
      return read_weights(*path, specs);
    }
  }

  std::vector<Tensor> drawn;
  for (const WeightSpec& spec : specs) {
    if (!options.random_inputs || std::count(spec.dims.begin(), spec.dims.end(), -1) > 0) {
      throw InputError("{}: {}, so parameter '{}', {}{}, is missing; add --params PATH{}",
                       printable(model),
                       from_bundle ? "a bundle holds no weights unless --with-weights made it"
                                   : "no weights lie beside it",
                       printable(spec.name), dtype_name(spec.dtype), format_dims(spec.dims),
                       options.random_inputs ? "" : " or --random-inputs");
    }
    drawn.push_back(seeded_parameter(options.seed, spec.name, spec.dtype, spec.dims));
  }
  return drawn;
}

std::string weights_for_bundle(const Plan& plan, const std::string& model,
                               const std::string& path) {
  const std::vector<WeightSpec> specs = weight_specs(plan);
  if (specs.empty() && path.empty()) return "";
  const std::optional<std::string> found = path.empty() ? find_weights(model, specs) : path;
  if (!found) {
    throw InputError(
        "{}: no weights lie beside it, and --with-weights needs them; add --params PATH",
        printable(model));
  }
  return encode_weights(read_weights(*found, specs));
}

}  // namespace graphc
