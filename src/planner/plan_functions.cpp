#include "planner/plan_functions.h"

#include "plan/statistics.h"
#include "support/error.h"

namespace graphc {
namespace {

void check_signature(const Plan& plan, const Step& step, const Function& function) {
  if (step.inputs.size() != function.inputs.size() ||
      step.outputs.size() != function.outputs.size()) {
    throw InputError("a step's operands are not those of what it computes");
  }
  const auto check_operand = [&](BufferId id, NodeId operand) {
    const Buffer& buffer = plan.buffers[id];
    const Node& node = function.nodes[operand];
    if (buffer.dtype != node.dtype) throw InputError("buffer {} has the wrong dtype", id);
    if (is_static(buffer.shape) && is_static(node.shape) &&
        element_count(buffer.shape) != element_count(node.shape)) {
      throw InputError("a shape does not fit buffer {}", id);
    }
  };
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    check_operand(step.inputs[i].buffer, function.inputs[i]);
  }
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    check_operand(step.outputs[i], function.outputs[i]);
  }
}

}  // namespace

GroupKey to_group_key(const Key& key) { return {key.text, key.digest, symbols_of(key)}; }

Key key_of(const PlanGroup& group) {
  return {parse_function(group.key.text), group.key.text, group.key.digest};
}

void check_plan_functions(const Plan& plan) {
  std::vector<Key> keys;
  for (const PlanGroup& group : plan.groups) {
    keys.push_back(key_of(group));
    if (symbols_of(keys.back()) != group.key.symbols) {
      throw InputError("the symbols of group {} are not its key's", keys.size() - 1);
    }
  }
  for_each_step(plan.steps, [&](const Step& step) {
    if (step.kind == Step::Kind::kernel) check_signature(plan, step, keys[step.group].function);
    if (step.kind == Step::Kind::evaluate) check_signature(plan, step, parse_function(step.text));
  });
}

}  // namespace graphc
