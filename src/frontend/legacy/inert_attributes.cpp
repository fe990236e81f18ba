#include "frontend/legacy/inert_attributes.h"

#include <algorithm>
#include <type_traits>

namespace graphc::legacy {
namespace {

// clang-format off
constexpr std::string_view inert_names[] = {
    // Bookkeeping.
    "op_callstack", "op_role", "op_role_var", "op_device", "op_dist_id", "original_id", "name",
    "force_cpu", "place_type", "skip_eager_deletion_vars", "stop_gradient", "grad_inplace",
    "inplace", "ipu_index", "ipu_stage", "@ENABLE_CACHE_RUNTIME_CONTEXT@",
    "@ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE@",
    // The choice of kernel.
    "use_cudnn", "use_gpudnn", "use_quantizer", "use_addto", "use_gpu", "exhaustive_search",
    "workspace_size_MB", "mkldnn_data_type", "onednn_data_type", "force_fp32_output",
    "x_data_format", "y_data_format",
    // What calibration measured, for engines that run in int8. The op itself stays in floats.
    "with_quant_attr", "out_threshold", "quantization_type", "skip_quant", "activation_bits",
    "weight_bits", "support_int8", "enable_int8", "Input_scale", "X_scale", "out_scale",
    "weight_scale"};

// Paddle writes these on ops that have no use for them, with any value.
constexpr std::string_view harmless_when_unread[] = {
    "is_test", "use_mkldnn", "use_onednn", "bit_length", "fuse_alpha", "fuse_beta",
    "fuse_brelu_threshold", "fuse_activation_alpha", "fuse_activation_beta"};

constexpr std::pair<std::string_view, double> neutral_numbers[] = {
    {"Scale_in", 1}, {"Scale_in_eltwise", 1}, {"Scale_weights", 1}, {"Scale_x", 1}, {"Scale_y", 1},
    {"Scale_out", 1}, {"scale_x", 1}, {"scale_y", 1}, {"scale_out", 1}, {"head_number", 1},
    {"fused_output_scale", 1}, {"fuse_activation_scale", 1}, {"in_dtype", -1}, {"out_dtype", -1}};
// clang-format on

template <size_t Size>
bool contains(const std::string_view (&names)[Size], std::string_view name) {
  return std::find(names, names + Size, name) != names + Size;
}

/// Calibration also notes a range for each operand, such as "X0_threshold" or "conv.w_0.max".
bool is_operand_range(std::string_view name) {
  return (name.ends_with("_threshold") && name[0] >= 'A' && name[0] <= 'Z') ||
         name.ends_with(".min") || name.ends_with(".max");
}

bool is_false_or_empty(const Attribute& value) {
  return std::visit(
      []<typename Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, bool>) {
          return !held;
        } else if constexpr (std::is_arithmetic_v<Held>) {
          return false;
        } else {
          return held.empty();
        }
      },
      value);
}

}  // namespace

bool is_inert_attribute(std::string_view name) {
  return contains(inert_names, name) || is_operand_range(name);
}

bool is_neutral_attribute(std::string_view name, const Attribute& value) {
  if (is_false_or_empty(value) || contains(harmless_when_unread, name)) return true;
  if (value == Attribute("AnyLayout")) return true;
  for (const auto& [known, number] : neutral_numbers) {
    if (known != name) continue;
    return value == Attribute(number) || value == Attribute(static_cast<int64_t>(number)) ||
           value == Attribute(std::vector<double>{number});
  }
  return false;
}

}  // namespace graphc::legacy
