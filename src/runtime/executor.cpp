#include "runtime/executor.h"

#include <utility>

namespace graphc {

Executor::Executor(Plan plan, Device* device, HostCode host, Notice notice)
    : plan_(std::make_shared<const Plan>(std::move(plan))),
      device_(device),
      host_(std::move(host)),
      notice_(std::move(notice)) {
  check_executable(*plan_, host_);
}

void Executor::set_inputs(std::vector<Tensor> inputs) {
  inputs_.clear();
  for (Tensor& input : inputs) inputs_.push_back(std::make_shared<Tensor>(std::move(input)));
}

void Executor::set_parameters(std::vector<Tensor> parameters) {
  set_weights(weights_of(std::make_shared<std::vector<Tensor>>(std::move(parameters))));
}

void Executor::set_weights(Weights weights) {
  context_.reset();
  model_.reset();
  weights_ = std::move(weights);
}

Context& Executor::context() {
  if (!model_) model_.emplace(plan_, weights_, device_, host_, notice_);
  if (!context_) context_.emplace(*model_);
  return *context_;
}

std::vector<Tensor> Executor::parameters() {
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < plan_->parameters.size(); ++i) {
    tensors.push_back(context().to_tensor(context().parameter(i)));
  }
  return tensors;
}

std::vector<Tensor> Executor::run(int64_t random_stream) {
  Context& runner = context();
  std::vector<TensorRef> inputs;
  inputs.reserve(inputs_.size());
  for (const auto& input : inputs_) {
    inputs.push_back({.dtype = input->dtype, .dims = input->dims, .tensor = input});
  }
  runner.run(inputs, {}, random_stream);
  runner.wait();

  std::vector<Tensor> outputs;
  for (size_t i = 0; i < plan_->outputs.size(); ++i) {
    outputs.push_back(runner.to_tensor(runner.output(i)));
  }
  const std::vector<Model::Update>& updates = model_->input_updates();
  for (size_t i = 0; i < updates.size(); ++i) {
    inputs_[updates[i].target] =
        std::make_shared<Tensor>(runner.to_tensor(runner.updated_input(i)));
  }
  return outputs;
}

}  // namespace graphc
