#include "driver/execution/replanning.h"

#include <algorithm>
#include <vector>

#include "driver/compile.h"
#include "plan/statistics.h"
#include "shape/guess.h"

namespace graphc {
namespace {

bool is_decided(const Constraint& constraint, const Bindings& values) {
  std::vector<Symbol> symbols;
  collect_symbols(constraint.left, symbols);
  collect_symbols(constraint.right, symbols);
  return std::ranges::all_of(symbols, [&](Symbol symbol) { return values.has(symbol); });
}

}  // namespace

bool has_guesses(const Plan& plan) {
  bool found = false;
  for_each_step(plan.steps, [&](const Step& step) {
    found = found || std::ranges::any_of(step.constraints, is_guess);
  });
  return found;
}

bool guesses_suit(const Plan& plan, const InputSizes& sizes) {
  Bindings values;
  for (size_t i = 0; i < std::min(sizes.size(), plan.inputs.size()); ++i) {
    const Shape& shape = plan.inputs[i].view.shape;
    if (shape.size() != sizes[i].size()) return true;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (const auto symbol = shape[axis].as_symbol()) values.bind(*symbol, sizes[i][axis]);
    }
  }
  bool suit = true;
  for_each_step(plan.steps, [&](const Step& step) {
    for (const Constraint& constraint : step.constraints) {
      const bool matters = constraint.defined || is_guess(constraint);
      if (!matters || !is_decided(constraint, values)) continue;
      if (!satisfy(constraint, values) && !constraint.defined) suit = false;
    }
  });
  return suit;
}

std::optional<Plan> replan_for_sizes(const Plan& plan, const InputSizes& sizes,
                                     const ModelFile& file, const Target& target, Options options,
                                     BuildLog& log) {
  if (guesses_suit(plan, sizes)) return std::nullopt;
  options.example_sizes = sizes;
  if (!target.device) return plan_reference_program(file, options, log);
  return compile_program(file, options_for(target, options), log).plan;
}

}  // namespace graphc
