#include "runtime/executor.h"

#include <algorithm>
#include <utility>

#include "runtime/executor_run.h"
#include "runtime/host/host_ops.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

/// An op that graphc could not lower may share its name with host code that it does not suit.
bool is_executable(const Plan& plan, const Step& call) {
  const auto is_unsupported = [&](int32_t op) { return plan.ops.at(op).reason == "unsupported"; };
  return !call.blocks.empty() || (has_host_code(call.name) &&
                                  std::none_of(call.ops.begin(), call.ops.end(), is_unsupported));
}

void find_unexecutable(const Plan& plan, const std::vector<Step>& steps,
                       std::map<std::string, std::string>& details) {
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::call && !is_executable(plan, step)) {
      const PlanOp op = step.ops.empty() ? PlanOp{step.name} : plan.ops.at(step.ops.back());
      details.emplace(op.name, op.detail);
    }
    for (const StepBlock& block : step.blocks) find_unexecutable(plan, block.steps, details);
  }
}

std::vector<StoredTensor> store_all(std::vector<Tensor> tensors) {
  std::vector<StoredTensor> stored;
  stored.reserve(tensors.size());
  for (Tensor& tensor : tensors) stored.push_back(StoredTensor::of(std::move(tensor)));
  return stored;
}

}  // namespace

void check_executable(const Plan& plan) {
  std::map<std::string, std::string> details;
  find_unexecutable(plan, plan.steps, details);
  if (details.empty()) return;
  std::vector<std::string> ops;
  ops.reserve(details.size());
  for (const auto& [name, detail] : details) {
    ops.push_back(printable(detail.empty() ? name : fmt::format("{} ({})", name, detail)));
  }
  throw InputError("graphc cannot execute {}; the rest of the program can still be compiled",
                   join(ops, ", "));
}

Executor::Executor(Plan plan, Device* device, int host_threads)
    : plan_(std::move(plan)), host_threads_(host_threads) {
  check_executable(plan_);
  if (plan_.reuse_buffers) liveness_ = analyse_liveness(plan_);
  for (const PlanGroup& group : plan_.groups) key_symbols_.push_back(symbols_of(group.key));
  for (const PlanConstant& constant : plan_.constants) {
    constants_.push_back(StoredTensor::of(constant.tensor));
  }
  find_update_targets();
  if (device != nullptr) {
    launcher_.emplace(plan_, *device, choose_architecture(plan_, *device));
    pool_.emplace(*device, plan_.reuse_buffers);
  }
}

void Executor::find_update_targets() {
  std::map<std::string_view, Update> targets;
  for (size_t i = 0; i < plan_.inputs.size(); ++i) {
    targets[plan_.inputs[i].name] = {nullptr, &inputs_, i};
  }
  for (size_t i = 0; i < plan_.parameters.size(); ++i) {
    targets[plan_.parameters[i].name] = {nullptr, &parameters_, i};
  }
  for (const NamedView& update : plan_.updates) {
    // A program may also save a value that it never loads.
    const auto target = targets.find(update.name);
    if (target == targets.end()) continue;
    updates_.push_back({&update.view, target->second.list, target->second.index});
  }
}

void Executor::set_inputs(std::vector<Tensor> inputs) { inputs_ = store_all(std::move(inputs)); }

void Executor::set_parameters(std::vector<Tensor> parameters) {
  parameters_ = store_all(std::move(parameters));
}

std::vector<Tensor> Executor::parameters() const {
  std::vector<Tensor> tensors;
  tensors.reserve(parameters_.size());
  for (const StoredTensor& parameter : parameters_) tensors.push_back(parameter.to_tensor());
  return tensors;
}

std::vector<Tensor> Executor::run(int64_t random_stream) {
  ensure(inputs_.size() == plan_.inputs.size() && parameters_.size() == plan_.parameters.size(),
         "inputs and parameters are set before a run");
  Run run(*this, random_stream);
  run.run_steps(plan_.steps);

  std::vector<Tensor> outputs;
  outputs.reserve(plan_.outputs.size());
  for (const NamedView& output : plan_.outputs) {
    outputs.push_back(run.view(output.view).to_tensor());
  }
  std::vector<StoredTensor> updated;
  updated.reserve(updates_.size());
  for (const Update& update : updates_) updated.push_back(run.view(*update.value));
  if (pool_) pool_->device().synchronize();

  for (size_t i = 0; i < updates_.size(); ++i) {
    (*updates_[i].list)[updates_[i].index] = std::move(updated[i]);
  }
  ++counters_.runs;
  return outputs;
}

ExecutorCounters Executor::counters() const {
  ExecutorCounters counters = counters_;
  if (launcher_) counters.kernels_loaded = launcher_->loaded_count();
  if (pool_) counters.memory = pool_->counters();
  return counters;
}

Executor& ExecutorCache::find_or_prepare(const Digest& id, const std::function<Plan()>& make_plan) {
  auto found = executors_.find(id);
  if (found == executors_.end()) {
    found = executors_.emplace(id, std::make_unique<Executor>(make_plan(), device_, host_threads_))
                .first;
  }
  return *found->second;
}

}  // namespace graphc
