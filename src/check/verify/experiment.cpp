#include "check/verify/experiment.h"

#include <algorithm>
#include <utility>

#include "check/reference/sized_node.h"
#include "runtime/seeded.h"

namespace graphc {
namespace {

using Reals = InputRange::Reals;

int position_of(BufferId buffer, const std::vector<BufferId>& buffers) {
  const auto found = std::find(buffers.begin(), buffers.end(), buffer);
  return found == buffers.end() ? -1 : static_cast<int>(found - buffers.begin());
}

/// What to try where the analysis did not foresee a pole, a cancellation or an overflow.
enum class Remedy : uint8_t { none, positive, integers_as_masks, small, positive_and_small };

InputRange with_remedy(InputRange range, DType dtype, Remedy remedy) {
  if (remedy == Remedy::positive || remedy == Remedy::positive_and_small) {
    range.reals = std::max(range.reals, Reals::between_0_and_1);
  }
  if (remedy >= Remedy::integers_as_masks && !is_float(dtype) && range.reals == Reals::any) {
    range.reals = Reals::zero_or_one;
  }
  if (remedy >= Remedy::small && range.reals < Reals::above_1) range.scale /= 8;
  return range;
}

NodeId before_scaling(const Function& function, NodeId id) {
  const auto scales = [](Prim prim) {
    return prim == Prim::reshape || prim == Prim::broadcast || prim == Prim::div;
  };
  while (scales(function.nodes[id].prim)) id = function.nodes[id].operands[0];
  return id;
}

bool is_residual(const Function& function, NodeId id) {
  const Node& sum = function.nodes[before_scaling(function, id)];
  if (sum.prim != Prim::reduce_sum) return false;
  const Node& deviations = function.nodes[before_scaling(function, sum.operands[0])];
  if (deviations.prim != Prim::sub) return false;
  const Node& mean = function.nodes[before_scaling(function, deviations.operands[1])];
  return mean.prim == Prim::reduce_sum && before_scaling(function, mean.operands[0]) ==
                                              before_scaling(function, deviations.operands[0]);
}

bool uses_every_element(const Node& node, size_t operand) {
  if (node.prim == Prim::select) return operand == 0;
  if (node.prim == Prim::gather) return operand > 0;
  const Family family = family_of(node.prim);
  return family == Family::elementwise || family == Family::reduction || family == Family::scan ||
         family == Family::product || node.prim == Prim::sort || node.prim == Prim::reshape ||
         node.prim == Prim::transpose || node.prim == Prim::broadcast;
}

/// Whether the outputs need each of the indices that a `fault` node reports on.
bool uses_every_index(const Function& function, const Bindings& symbols, const Node& fault) {
  std::vector<bool> is_used_whole(function.nodes.size());
  for (const NodeId output : function.outputs) is_used_whole[output] = true;
  for (size_t id = function.nodes.size(); id-- > 0;) {
    const Node& node = function.nodes[id];
    if (!is_used_whole[id] || symbols.evaluate(element_count(node.shape)) == 0) continue;
    if (node.prim == Prim::check_index && node.operands == fault.operands) return true;
    for (size_t k = 0; k < node.operands.size(); ++k) {
      if (uses_every_element(node, k)) is_used_whole[node.operands[k]] = true;
    }
  }
  return false;
}

}  // namespace

std::vector<int> argument_positions(const Step& step, const OriginalGroup& original) {
  std::vector<int> positions;
  positions.reserve(step.inputs.size() + step.outputs.size());
  for (const View& view : step.inputs) {
    positions.push_back(position_of(view.buffer, original.inputs));
  }
  for (const BufferId buffer : step.outputs) {
    positions.push_back(position_of(buffer, original.outputs));
  }
  return positions;
}

std::string check_bindings(const Step& step, const OriginalGroup& original) {
  const std::vector<int> positions = argument_positions(step, original);
  const bool match = std::count(positions.begin(), positions.end(), -1) == 0 &&
                     std::is_permutation(step.outputs.begin(), step.outputs.end(),
                                         original.outputs.begin(), original.outputs.end());
  return match ? "" : "the step does not bind the buffers that the graph reads and writes";
}

Experiment::Experiment(const Step& step, const OriginalGroup& original, SiteSizes sizes,
                       uint64_t seed, const Accuracy& accuracy)
    : step_(step), original_(original), sizes_(std::move(sizes)), seed_(seed), accuracy_(accuracy) {
  const std::vector<reference::SizedNode> nodes =
      reference::size_all_nodes(function(), sizes_.plan_symbols);
  for (const reference::SizedNode& sized : nodes) {
    const auto count = static_cast<double>(reference::product_of(sized.shape));
    elements_ += count;
    terms_ += count * static_cast<double>(sized.terms);
  }
  for (const int position : argument_positions(step, original)) {
    const bool is_input = inputs_.size() < step.inputs.size();
    const auto& sized = nodes[(is_input ? function().inputs : function().outputs)[position]];
    (is_input ? inputs_ : outputs_)
        .push_back({static_cast<size_t>(position), sized.node->dtype, sized.shape});
  }
  for (Argument& output : outputs_) {
    output.is_residual = is_residual(function(), function().outputs[output.number]);
  }
  for (const IndexFault& fault : step.faults) outputs_.at(fault.output).is_fault_flag = true;
}

void Experiment::use_stray_indices() {
  has_stray_indices_ = true;
  for (Argument& output : outputs_) {
    const Node& node = function().nodes[function().outputs[output.number]];
    output.must_report_strays =
        output.is_fault_flag && uses_every_index(function(), sizes_.plan_symbols, node);
  }
}

void Experiment::draw(const std::vector<InputRange>& ranges) {
  data_.clear();
  for (size_t i = 0; i < ranges.size(); ++i) {
    // Seeded by the kernel's argument, so the key alone gives the same data again.
    const auto first_use = static_cast<size_t>(position_of(original_.inputs[i], original_.inputs));
    const auto argument = std::find_if(inputs_.begin(), inputs_.end(), [&](const Argument& input) {
      return input.number == first_use;
    });
    data_.push_back({ranges[first_use], function().nodes[function().inputs[i]].dtype,
                     static_cast<uint64_t>(random_stream(seed_, argument - inputs_.begin()))});
  }
}

void Experiment::choose_data(const std::function<std::vector<Evidence>()>& judge) {
  std::vector<InputRange> analysed = input_ranges(function(), sizes_.plan_symbols);
  for (InputRange& range : analysed) range.has_stray_indices = has_stray_indices_;
  std::vector<TestInput> best;
  double best_score = -1;
  for (const Remedy remedy : {Remedy::none, Remedy::positive, Remedy::integers_as_masks,
                              Remedy::small, Remedy::positive_and_small}) {
    std::vector<InputRange> ranges = analysed;
    for (size_t i = 0; i < ranges.size(); ++i) {
      ranges[i] = with_remedy(ranges[i], function().nodes[function().inputs[i]].dtype, remedy);
    }
    if (remedy == Remedy::integers_as_masks && ranges == analysed) continue;
    draw(ranges);
    double score = 0;
    double least = 1;
    const std::vector<Evidence> evidence = judge();
    for (size_t output = 0; output < outputs_.size(); ++output) {
      if (outputs_[output].is_residual) continue;
      score += evidence[output].share();
      least = std::min(least, evidence[output].share());
    }
    if (least >= 0.5) return;
    if (score <= best_score) continue;
    best_score = score;
    best = data_;
  }
  data_ = best;
  judge();
}

}  // namespace graphc
