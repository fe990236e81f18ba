#include "driver/strategy.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <map>

#include "driver/precision.h"
#include "frontend/source.h"
#include "frontend/text_encoding.h"
#include "support/error.h"
#include "support/json_reader.h"
#include "support/text.h"

namespace graphc {
namespace {

struct FusionSwitch {
  const char* name;
  bool FusionOptions::*member;
};

constexpr std::array<FusionSwitch, 11> fusion_switches = {{
    {"fuse_producers", &FusionOptions::producers},
    {"fuse_reductions", &FusionOptions::reductions},
    {"recompute", &FusionOptions::recompute},
    {"fuse_siblings", &FusionOptions::siblings},
    {"fuse_side_by_side", &FusionOptions::side_by_side},
    {"fuse_all_optimizer_ops", &FusionOptions::optimizer_updates},
    {"fuse_matmul_layouts", &FusionOptions::matmul_layouts},
    {"fuse_attention", &FusionOptions::attention},
    {"split_reductions", &FusionOptions::split_reductions},
    {"setup_steps", &FusionOptions::setup_steps},
    {"channels_last", &FusionOptions::channels_last},
}};
static_assert(offsetof(FusionOptions, products) == fusion_switches.size() * sizeof(bool),
              "a switch without a name would be missing from the cache's identity of a program");

/// The fields of Paddle's BuildStrategy that choose among its own kernels and executors.
std::vector<std::string> fields_without_effect() {
  return split(
      "allow_cuda_graph_capture async_mode bkcl_comm_num cache_runtime_context enable_addto "
      "enable_auto_fusion enable_backward_optimizer_op_deps enable_sequential_execution "
      "fix_op_run_order fuse_adamw fuse_all_reduce_ops fuse_bn_act_ops fuse_bn_add_act_ops "
      "fuse_broadcast_ops fuse_dot_product_attention fuse_elewise_add_act_ops fuse_gemm_epilogue "
      "fuse_relu_depthwise_conv fuse_resunit fused_attention fused_feedforward "
      "gradient_scale_strategy hierarchical_allreduce_inter_nranks is_distribution "
      "memory_optimize mkldnn_enabled_op_types nccl_comm_num num_trainers "
      "onednn_enabled_op_types reduce_strategy remove_unnecessary_lock sequential_run "
      "sync_batch_norm trainer_id trainers_endpoints use_hierarchical_allreduce",
      " ");
}

std::vector<std::string> read_op_list(JsonValue value) {
  if (!value.is(JsonValue::Kind::array)) return parse_op_list(value.text());
  std::string list;
  for (const JsonValue name : value) list += std::string(name.text()) + ";";
  return parse_op_list(list);
}

bool read_eligible(JsonValue value) {
  if (value.text() != "all" && value.text() != "cinn") {
    throw InputError(R"("eligible" should be "all" or "cinn")");
  }
  return value.text() == "cinn";
}

Products read_products(JsonValue value) {
  if (value.text() != "generated" && value.text() != "library") {
    throw InputError(R"("products" should be "generated" or "library")");
  }
  return value.text() == "library" ? Products::library : Products::generated;
}

int read_block_size(JsonValue value) {
  const int64_t size = value.integer();
  if (size != 64 && size != 128 && size != 256 && size != 512) {
    throw InputError(R"("block_size" should be 64, 128, 256 or 512)");
  }
  return static_cast<int>(size);
}

using FieldReaders = std::map<std::string, std::function<void(JsonValue)>>;

FieldReaders field_readers(Strategy& strategy) {
  const auto into = [](bool& target) {
    return [&target](JsonValue value) { target = value.boolean(); };
  };
  OpFilter& filter = strategy.filter;
  FieldReaders readers = {
      {"allow_ops", [&](JsonValue value) { filter.allowed = read_op_list(value); }},
      {"deny_ops", [&](JsonValue value) { filter.denied = read_op_list(value); }},
      {"eligible", [&](JsonValue value) { filter.cinn_deny_list = read_eligible(value); }},
      {"build_cinn_pass", [&](JsonValue value) { filter.disabled = !value.boolean(); }},
      {"products", [&](JsonValue value) { strategy.fusion.products = read_products(value); }},
      {"precision",
       [&](JsonValue value) { strategy.fusion.precision = parse_precision(value.text()); }},
      {"keep_float32", [&](JsonValue value) { strategy.keep_float32 = read_op_list(value); }},
      {"fast_math", into(strategy.fast_math)},
      {"block_size", [&](JsonValue value) { strategy.block_size = read_block_size(value); }},
      {"enable_inplace", into(strategy.enable_inplace)},
      {"debug_graphviz_path",
       [&](JsonValue value) { strategy.debug_graphviz_path = value.text(); }}};
  for (const FusionSwitch& entry : fusion_switches) {
    readers[entry.name] = into(strategy.fusion.*entry.member);
  }
  return readers;
}

/// Returns the names of the fields that it passed over.
std::vector<std::string> read_fields(JsonValue object, Strategy& strategy) {
  if (!object.is(JsonValue::Kind::object)) throw InputError("a strategy is one JSON object");
  const FieldReaders readers = field_readers(strategy);
  std::vector<std::string> known = fields_without_effect();
  for (const auto& entry : readers) known.push_back(entry.first);

  std::vector<std::string> passed_over;
  for (const JsonValue field : object.members()) {
    const std::string name(field.key());
    if (std::find(known.begin(), known.end(), name) == known.end()) {
      throw InputError(R"(unknown field "{}"; the nearest is "{}")", printable(name),
                       nearest_name(name, known));
    }
    if (!readers.contains(name)) {
      passed_over.push_back(name);
    } else if (!field.is(JsonValue::Kind::null)) {  // Paddle's None leaves the default.
      readers.at(name)(field);
    }
  }
  return passed_over;
}

}  // namespace

std::vector<std::string> read_strategy(const std::string& path, Strategy& strategy) {
  std::string text = read_if_kind(path, FileKind::json);
  if (needs_decoding(text)) text = decode_text(text);
  std::vector<std::string> notices;
  try {
    const JsonTape document = parse_json(text);
    for (const std::string& name : read_fields({document, 0}, strategy)) {
      notices.push_back(fmt::format(R"({}: Paddle's "{}" has no effect in graphc, and is ignored)",
                                    printable(path), name));
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", printable(path), error.what());
  }
  return notices;
}

std::string describe_planning(const Strategy& strategy) {
  const OpFilter& filter = strategy.filter;
  std::string text = fmt::format(
      "allow_ops {}\ndeny_ops {}\neligible {}\nbuild_cinn_pass {}\nenable_inplace {}\n",
      join(filter.allowed, ";"), join(filter.denied, ";"), filter.cinn_deny_list ? "cinn" : "all",
      !filter.disabled, strategy.enable_inplace);
  text +=
      strategy.fusion.products == Products::library ? "products library\n" : "products generated\n";
  std::vector<std::string> kept = strategy.keep_float32;
  for (size_t op = 0; op < strategy.fusion.keeps_float32.size(); ++op) {
    if (strategy.fusion.keeps_float32[op]) kept.push_back(fmt::format("#{}", op));
  }
  text += fmt::format("precision {}\nkeep_float32 {}\n", precision_name(strategy.fusion.precision),
                      printable(join(kept, ";")));
  for (const FusionSwitch& entry : fusion_switches) {
    text += fmt::format("{} {}\n", entry.name, strategy.fusion.*entry.member);
  }
  return text;
}

}  // namespace graphc
