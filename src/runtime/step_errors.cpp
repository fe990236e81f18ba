#include "runtime/step_errors.h"

#include "support/text.h"

namespace graphc {
namespace {

std::string name_of(const PlanOp& op) {
  return printable(op.layer_path.empty() ? op.name : op.name + " in " + op.layer_path);
}

}  // namespace

std::string name_of(const Plan& plan, const Step& step) {
  if (step.ops.empty()) return printable(step.name.empty() ? "a step" : step.name);
  return name_of(plan.ops.at(step.ops.back()));
}

void throw_index_fault(const Plan& plan, const Step& step, const IndexFault& fault, int64_t size) {
  throw InputError("{}: an index is out of range for a table of size {}",
                   fault.op < 0 ? name_of(plan, step) : name_of(plan.ops.at(fault.op)), size);
}

}  // namespace graphc
