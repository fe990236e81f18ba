#include "plan/statistics.h"

#include <algorithm>
#include <map>

#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

Dim byte_count(DType dtype, const Shape& shape) { return element_count(shape) * dtype_size(dtype); }

void count_ops(const Plan& plan, PlanStatistics& statistics) {
  std::map<std::pair<std::string, std::string>, int64_t> left_out;
  for (const PlanOp& op : plan.ops) {
    switch (op.op_class) {
      case PlanOp::Class::fused: ++statistics.fused; continue;
      case PlanOp::Class::folded: ++statistics.folded; continue;
      case PlanOp::Class::control: continue;
      case PlanOp::Class::library: ++statistics.library; break;
      case PlanOp::Class::unfused: ++statistics.unfused; break;
    }
    ++left_out[{op.name, op.reason}];
  }
  for (const auto& [op, count] : left_out) {
    statistics.left_out.push_back({op.first, op.second, count});
  }
}

/// Gives each free symbol the nominal size, and each defined one the value that follows.
class NominalSizes {
public:
  void define(const Constraint& constraint) {
    if (!constraint.defined) return;
    const int64_t left = value_of(constraint.left);
    const bool takes_right = constraint.kind == Constraint::Kind::broadcast && left == 1;
    defined_[*constraint.defined] = takes_right ? value_of(constraint.right) : left;
  }

  int64_t value_of(const Dim& dim) const {
    return evaluate(dim, [&](Symbol symbol) {
      const auto found = defined_.find(symbol);
      return found == defined_.end() ? nominal_dim : found->second;
    });
  }

private:
  std::map<Symbol, int64_t> defined_;
};

void count_bytes(const Plan& plan, PlanStatistics& statistics) {
  bool known = plan.unfused_bytes.is_constant() &&
               std::all_of(plan.inputs.begin(), plan.inputs.end(),
                           [](const NamedView& input) { return is_static(input.view.shape); });
  NominalSizes sizes;
  Dim total, pieces;  // Constants, but with checked arithmetic.
  try {
    for_each_step(plan.steps, [&](const Step& step) {
      for (const Constraint& constraint : step.constraints) sizes.define(constraint);
      if (step.kind != Step::Kind::kernel || step.is_setup) return;
      const Dim bytes = bytes_moved(plan, step);
      known = known && bytes.is_constant();
      total = total + std::max<int64_t>(sizes.value_of(bytes), 0);
      if (step.split_bytes) pieces = pieces + sizes.value_of(*step.split_bytes);
    });
    statistics.nominal_split_traffic = (2 * pieces).constant();
    statistics.nominal_bytes = {total.constant(),
                                std::max<int64_t>(sizes.value_of(plan.unfused_bytes), 0)};
  } catch (const InputError&) {
    return;  // The sum overflows: there is no figure to give.
  }
  if (known) statistics.bytes = statistics.nominal_bytes;
}

}  // namespace

void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visit) {
  for (const Step& step : steps) {
    visit(step);
    for (const StepBlock& block : step.blocks) for_each_step(block.steps, visit);
  }
}

std::string describe_type(const Plan& plan, const View& view) {
  return std::string(dtype_name(plan.buffers[view.buffer].dtype)) + to_string(view.shape);
}

std::vector<std::string> op_names(const Plan& plan, const Step& step) {
  std::vector<std::string> names;
  for (const int32_t op : step.ops) names.push_back(plan.ops[op].name);
  return names;
}

std::string describe_ops(const std::vector<std::string>& names, size_t most) {
  std::map<std::string, int> counts;
  std::vector<std::string> distinct;
  for (const std::string& name : names) {
    if (counts[name]++ == 0) distinct.push_back(name);
  }
  std::vector<std::string> pieces;
  size_t remaining = names.size();
  for (const std::string& name : distinct) {
    if (pieces.size() == most) {
      pieces.push_back(fmt::format("{} more", remaining));
      break;
    }
    const int count = counts[name];
    pieces.push_back(printable(name) + (count > 1 ? fmt::format(" x{}", count) : ""));
    remaining -= count;
  }
  return join(pieces, ", ");
}

std::vector<const Step*> first_launches(const Plan& plan) {
  std::vector<const Step*> launches(plan.groups.size());
  for_each_step(plan.steps, [&](const Step& step) {
    if (step.kind == Step::Kind::kernel && launches[step.group] == nullptr) {
      launches[step.group] = &step;
    }
  });
  return launches;
}

Dim bytes_moved(const Plan& plan, const Step& step) {
  if (step.bytes) return *step.bytes;
  Dim bytes;
  for (const View& input : step.inputs) {
    bytes = bytes + byte_count(plan.buffers[input.buffer].dtype, input.shape);
  }
  for (const BufferId output : step.outputs) {
    bytes = bytes + byte_count(plan.buffers[output].dtype, plan.buffers[output].shape);
  }
  // A run that succeeds never writes its flags.
  return bytes - static_cast<int64_t>(step.faults.size() * sizeof(int32_t));
}

Dim add_up_bytes(const Plan& plan, const std::vector<Dim>& bytes) {
  try {
    // Summing by halves keeps long polynomials from being copied once for each op.
    std::vector<Dim> sums = bytes;
    for (size_t stride = 1; stride < sums.size(); stride *= 2) {
      for (size_t i = 0; i + stride < sums.size(); i += 2 * stride) {
        sums[i] = sums[i] + sums[i + stride];
      }
    }
    return sums.empty() ? Dim() : sums[0];
  } catch (const InputError&) {
    NominalSizes sizes;
    for_each_step(plan.steps, [&](const Step& step) {
      for (const Constraint& constraint : step.constraints) sizes.define(constraint);
    });
    Dim total;
    for (const Dim& term : bytes) total = total + std::max<int64_t>(sizes.value_of(term), 0);
    return total;
  }
}

PlanStatistics statistics_of(const Plan& plan) {
  PlanStatistics statistics;
  count_ops(plan, statistics);
  statistics.subgraphs = plan.subgraph_count;
  statistics.unique_groups = static_cast<int64_t>(plan.groups.size());
  for_each_step(plan.steps, [&](const Step& step) {
    if (step.kind != Step::Kind::kernel) return;
    ++(step.is_setup ? statistics.setup_launches : statistics.launches);
    if (step.split_bytes && !step.is_setup) ++statistics.split_launches;
  });
  count_bytes(plan, statistics);
  return statistics;
}

}  // namespace graphc
