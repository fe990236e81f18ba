#include "driver/precision.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fusion/precision/half_safety.h"
#include "support/architecture.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

/// A path that starts with a slash starts at the whole model. Any other may start anywhere.
bool is_within_layer(const std::string& path, const std::string& layer) {
  const bool is_absolute = layer.starts_with('/');
  const size_t place =
      (path + "/").find((is_absolute ? "" : "/") + layer + (layer.ends_with('/') ? "" : "/"));
  return !path.empty() && (is_absolute ? place == 0 : place != std::string::npos);
}

bool selects(const std::string& name, const SourceOp& op, size_t number) {
  if (name.starts_with('#')) return name == fmt::format("#{}", number);
  return name == op.name || name == op.pir_name || name + "_" == op.pir_name ||
         name == "pd_op." + op.pir_name || is_within_layer(op.layer_path, name);
}

std::string nearest_selection(const std::string& name, const Program& program) {
  std::set<std::string> known;
  for (const SourceOp& op : program.source_ops) {
    known.insert(op.name);
    if (op.layer_path.empty()) continue;
    known.insert(op.layer_path);
    for (const std::string& layer : split(op.layer_path, "/")) known.insert(layer);
  }
  return nearest_name(name, {known.begin(), known.end()});
}

}  // namespace

std::vector<std::string> precision_names() { return {"declared", "tf32", "float16", "bfloat16"}; }

std::string precision_name(Precision precision) {
  return precision_names()[static_cast<size_t>(precision)];
}

Precision parse_precision(std::string_view name) {
  const std::vector<std::string> names = precision_names();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw InputError("the precision '{}' is not one of {}", printable(name), join(names, ", "));
  }
  return static_cast<Precision>(found - names.begin());
}

void check_precision(Precision precision, const Program& program,
                     const std::vector<std::string>& architectures) {
  if (precision == Precision::declared) return;
  const std::optional<DType> half = half_type_of(precision);
  const auto gradient = std::ranges::find_if(
      program.source_ops, [](const SourceOp& op) { return op.pir_name.ends_with("_grad"); });
  if (half && gradient != program.source_ops.end()) {
    throw InputError(
        "--precision {} is for inference, and this is a training step (it has {}): rounding "
        "gradients to 16 bits needs loss scaling and float32 master weights, which only Paddle's "
        "AMP can add. Use --precision tf32, or export the step with AMP",
        precision_name(precision), printable(gradient->name));
  }
  for (const std::string& architecture : architectures) {
    const GpuTarget target{architecture_number(architecture)};
    if (!target.has_tensor_cores_for(half.value_or(DType::f32))) {
      throw InputError("{} has no {} arithmetic, which needs sm_80 or later. Use --precision {}",
                       printable(architecture), precision_name(precision),
                       gradient == program.source_ops.end() ? "float16" : "declared");
    }
  }
}

std::vector<std::string> keep_in_float32(const std::vector<std::string>& names,
                                         const Program& program, std::vector<bool>& keeps_float32) {
  std::vector<std::string> warnings;
  for (const std::string& name : names) {
    keeps_float32.resize(program.source_ops.size());
    bool is_found = false;
    for (size_t number = 0; number < program.source_ops.size(); ++number) {
      if (selects(name, program.source_ops[number], number))
        keeps_float32[number] = is_found = true;
    }
    if (is_found) continue;
    warnings.push_back(
        fmt::format("'{}' in the keep_float32 list matches no op or layer; the nearest is '{}'",
                    printable(name), printable(nearest_selection(name, program))));
  }
  return warnings;
}

}  // namespace graphc
