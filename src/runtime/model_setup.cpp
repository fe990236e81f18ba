// What a model does once with its weights: it runs the setup steps, and keeps on the device and on
// the host only what runs will read there.
#include <algorithm>
#include <utility>

#include "runtime/kernel_command.h"
#include "runtime/model.h"
#include "runtime/step_errors.h"
#include "support/error.h"

namespace graphc {
namespace {

void count_reads(const std::vector<Step>& steps, const std::function<bool(const Step&)>& counts,
                 std::vector<int>& reads) {
  for (const Step& step : steps) {
    if (!counts(step)) continue;
    for (const View& input : step.inputs) ++reads[input.buffer];
    for (const StepBlock& block : step.blocks) {
      count_reads(block.steps, counts, reads);
      for (const View& yield : block.yields) ++reads[yield.buffer];
    }
  }
}

/// For each buffer, its readers among the steps that count, and its uses as a result.
std::vector<int> count_uses(const Plan& plan, const std::function<bool(const Step&)>& counts) {
  std::vector<int> uses(plan.buffers.size());
  count_reads(plan.steps, counts, uses);
  for (const auto* list : {&plan.outputs, &plan.updates}) {
    for (const NamedView& named : *list) ++uses[named.view.buffer];
  }
  return uses;
}

}  // namespace

/// A mapped file changes when someone writes over it, so no run may read one.
void Model::copy_host_weights() {
  const std::vector<int> uses =
      count_uses(*plan_, [&](const Step& step) { return !runs_on_device(step); });
  for (size_t i = 0; i < plan_->parameters.size(); ++i) {
    const BufferId buffer = plan_->parameters[i].view.buffer;
    HostView& given = weights_.tensors[i];
    if (given.tensor != nullptr || (is_fixed(buffer) && uses[buffer] == 0)) continue;
    Tensor& copy = host_weights_.emplace_back(Tensor::zeros(given.dtype, given.dims));
    std::copy_n(static_cast<const uint8_t*>(given.data), copy.bytes.size(), copy.bytes.begin());
    given = HostView::of(copy);
  }
}

std::vector<const Step*> Model::choose_setup_steps() {
  std::vector<const Step*> chosen;
  if (device_ == nullptr) return chosen;
  for (const Step& step : plan_->steps) {
    // The mark is a hint. A step that can fail, or that needs a run's sizes, stays in the run.
    if (!step.is_setup || !step.faults.empty()) continue;
    std::vector<Symbol> symbols;
    collect_step_symbols(*plan_, step, symbols);
    if (std::ranges::all_of(symbols, [&](Symbol symbol) { return weight_sizes_.has(symbol); }) &&
        std::ranges::all_of(step.inputs, [&](const View& view) { return is_fixed(view.buffer); })) {
      for (const BufferId output : step.outputs) is_fixed_[output] = true;
      chosen.push_back(&step);
    }
  }
  return chosen;
}

void Model::prepare_device_values(const std::vector<const Step*>& setup) {
  std::vector<int> reads(fixed_.size());
  count_reads(
      plan_->steps, [&](const Step& step) { return runs_on_device(step) || !step.blocks.empty(); },
      reads);
  // Setup's results have no copy on the host, so any reader at all keeps them.
  const std::vector<int> all_reads = count_uses(*plan_, [](const Step&) { return true; });
  for (const Step* step : setup) {
    for (const BufferId output : step->outputs) reads[output] = all_reads[output];
  }

  for (const Step* step : setup) {
    naming_step(*plan_, *step, [&] { run_setup_step(*step); });
    for (const View& input : step->inputs) {
      if (--reads[input.buffer] == 0) queue_->free(std::exchange(fixed_[input.buffer].address, 0));
    }
  }
  for (size_t buffer = 0; buffer < fixed_.size(); ++buffer) {
    if (is_fixed_[buffer] && reads[buffer] > 0) upload(static_cast<BufferId>(buffer));
  }
  queue_->wait();
}

void Model::run_setup_step(const Step& step) {
  const Sizes& sizes = weight_sizes_;
  check_input_views(*plan_, step, sizes);
  Sizes key_sizes;
  bind_key_sizes(*plan_, step, sizes, key_sizes);
  Command command;
  const bool launches = fill_kernel_command(
      *this, step, choose_variant(kernel_of(step.group).variants, key_sizes), key_sizes, command);
  auto argument = command.launch.arguments.begin();
  for (const View& input : step.inputs) (argument++)->bits = upload(input.buffer);
  for (const BufferId output : step.outputs) {
    fixed_[output].address = queue_->allocate(bytes_of(plan_->buffers[output], sizes));
    (argument++)->bits = fixed_[output].address;
  }
  if (launches) queue_->enqueue(command);
}

DeviceAddress Model::upload(BufferId buffer) {
  Fixed& value = fixed_[buffer];
  if (value.address == 0) {
    const uint64_t bytes = bytes_of(plan_->buffers[buffer], weight_sizes_);
    value.address = queue_->allocate(bytes);
    queue_->upload(value.address, value.host->data, bytes);
  }
  return value.address;
}

}  // namespace graphc
