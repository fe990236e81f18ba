#include "check/profile/launches.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "check/verify/size_search.h"
#include "planner/plan_functions.h"
#include "runtime/binding.h"

namespace graphc {
namespace {

bool is_bound(const Dim& dim, const Bindings& bindings) {
  std::vector<Symbol> symbols;
  collect_symbols(dim, symbols);
  return std::all_of(symbols.begin(), symbols.end(),
                     [&](Symbol symbol) { return bindings.has(symbol); });
}

/// Satisfies the constraints of `checks` that the inputs' sizes decide.
void settle(const Plan& plan, const std::vector<const Step*>& checks, Bindings& symbols) {
  for (const Step* check : checks) {
    for (const Constraint& constraint : check->constraints) {
      if (is_bound(constraint.left, symbols) && is_bound(constraint.right, symbols)) {
        check_constraint(plan, constraint, symbols);
      }
    }
  }
}

std::vector<DistinctLaunch::Operand> operands_of(const Function& function,
                                                 const Bindings& symbols) {
  const std::vector<InputRange> ranges = input_ranges(function, symbols);
  std::vector<DistinctLaunch::Operand> operands;
  const auto add = [&](NodeId id, bool is_input, const InputRange& range) {
    const Node& node = function.nodes[id];
    operands.push_back({node.dtype, symbols.evaluate(element_count(node.shape)), is_input, range});
  };
  for (size_t i = 0; i < ranges.size(); ++i) add(function.inputs[i], true, ranges[i]);
  for (const NodeId output : function.outputs) add(output, false, {});
  return operands;
}

}  // namespace

uint64_t DistinctLaunch::bytes() const {
  uint64_t total = 0;
  for (const Operand& operand : operands) total += operand.bytes();
  return total;
}

LaunchList distinct_launches(const Plan& plan, const Launcher& launcher,
                             const Bindings& input_symbols) {
  std::vector<const Step*> outer_checks;
  for (const Step& step : plan.steps) {
    if (step.kind == Step::Kind::check) outer_checks.push_back(&step);
  }
  Bindings known = input_symbols;
  settle(plan, outer_checks, known);

  std::vector<Key> keys;
  for (const PlanGroup& group : plan.groups) keys.push_back(key_of(group));
  LaunchList list;
  std::map<std::tuple<int32_t, bool, std::vector<int64_t>>, size_t> rows;
  for (const CallSite& site : call_sites(plan)) {
    const Step& step = *site.step;
    const Key& key = keys.at(step.group);
    const std::vector<Variant>& variants = launcher.kernel_of(step.group).variants;
    SizeSearch search({site, key, variants, key.function, true, known}, 0);
    const std::optional<SiteSizes> sizes = search.find({.elements = 4096});
    if (!sizes) {
      ++list.steps_left_out;
      continue;
    }
    const Variant& variant = choose_variant(variants, sizes->key_symbols);
    if (sizes->key_symbols.evaluate(variant.blocks) == 0) continue;

    const auto [row, is_new] = rows.emplace(
        std::tuple(step.group, step.is_setup, sizes->key_values), list.launches.size());
    if (is_new) {
      const bool is_known = std::all_of(step.symbols.begin(), step.symbols.end(),
                                        [&](const Dim& dim) { return is_bound(dim, known); });
      list.launches.push_back({&step, 0, &variant, sizes->key_symbols, sizes->key_values, !is_known,
                               operands_of(key.function, sizes->key_symbols)});
      DistinctLaunch& added = list.launches.back();
      const bool has_figure = step.bytes && is_bound(*step.bytes, sizes->plan_symbols);
      added.moved_bytes = has_figure ? sizes->plan_symbols.evaluate(*step.bytes) : added.bytes();
    }
    ++list.launches[row->second].uses;
  }
  return list;
}

void fill_operand(Device& device, DeviceAddress address, uint64_t bytes,
                  const DistinctLaunch::Operand& operand, uint64_t seed) {
  constexpr uint64_t largest_tile = uint64_t{1} << 20;
  const auto elements =
      static_cast<int64_t>(std::min(bytes, largest_tile)) / dtype_size(operand.dtype);
  const Tensor tile = draw_test_input(operand.range, operand.dtype, {elements}, seed);
  for (uint64_t offset = 0; offset < bytes; offset += tile.bytes.size()) {
    device.upload(address + offset, tile.bytes.data(),
                  std::min<uint64_t>(tile.bytes.size(), bytes - offset));
  }
}

}  // namespace graphc
