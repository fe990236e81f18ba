#include "runtime/check/trial.h"

#include <algorithm>
#include <utility>

#include "runtime/storage.h"
#include "support/error.h"

namespace graphc {
namespace {

int position_of(BufferId buffer, const std::vector<BufferId>& buffers) {
  const auto found = std::find(buffers.begin(), buffers.end(), buffer);
  return found == buffers.end() ? -1 : static_cast<int>(found - buffers.begin());
}

std::string check_bindings(const Step& step, const OriginalGroup& original) {
  const std::vector<int> positions = argument_positions(step, original);
  const bool match = std::count(positions.begin(), positions.end(), -1) == 0 &&
                     std::is_permutation(step.outputs.begin(), step.outputs.end(),
                                         original.outputs.begin(), original.outputs.end());
  return match ? "" : "the step does not bind the buffers that the graph reads and writes";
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

Trial::Trial(const Step& step, const OriginalGroup& original, SiteSizes sizes, uint64_t seed,
             const Accuracy& accuracy)
    : step_(step), original_(original), sizes_(std::move(sizes)) {
  std::vector<Domain> domains = input_domains(original.function, sizes_.plan_symbols);
  draw_and_evaluate(domains, seed, accuracy);
  if (evidence_.share() >= 0.5) return;

  // Positive inputs avoid most of the poles and cancellations that the analysis does not foresee.
  const Trial first = *this;
  for (Domain& domain : domains) {
    domain.reals = std::max(domain.reals, Domain::Reals::between_0_and_1);
  }
  draw_and_evaluate(domains, seed, accuracy);
  if (evidence_.share() > first.evidence_.share()) return;
  inputs_ = first.inputs_;
  expected_ = first.expected_;
  evidence_ = first.evidence_;
}

void Trial::draw_and_evaluate(const std::vector<Domain>& domains, uint64_t seed,
                              const Accuracy& accuracy) {
  const Function& function = original_.function;
  const std::vector<int> positions = argument_positions(step_, original_);
  inputs_.clear();
  for (size_t i = 0; i < function.inputs.size(); ++i) {
    // Seeded by the kernel's argument, so the key alone gives the same data again.
    const int first_use = position_of(original_.inputs[i], original_.inputs);
    const auto argument = std::find(positions.begin(), positions.end(), first_use);
    const Node& node = function.nodes[function.inputs[i]];
    inputs_.push_back(draw_test_input(domains[first_use], node.dtype,
                                      sizes_.plan_symbols.evaluate(node.shape),
                                      random_stream(seed, argument - positions.begin())));
  }

  std::vector<const Tensor*> inputs;
  inputs.reserve(inputs_.size());
  for (const Tensor& input : inputs_) inputs.push_back(&input);
  expected_ = evaluate_with_bounds(function, sizes_.plan_symbols, inputs, accuracy);
  evidence_ = {};
  for (const BoundedTensor& output : expected_) evidence_ += evidence_of(output);
}

std::vector<Tensor> Trial::launch(Launcher& launcher, const Variant& variant) const {
  BufferPool pool(launcher.device(), false);
  std::vector<StoredTensor> arguments;
  for (const View& view : step_.inputs) {
    arguments.push_back(StoredTensor::of(inputs_[position_of(view.buffer, original_.inputs)]));
  }
  std::vector<DeviceAddress> pointers;
  for (const StoredTensor& input : arguments) pointers.push_back(input.storage->on_device(pool));

  std::vector<StoredTensor> results;
  for (const BufferId buffer : step_.outputs) {
    const Tensor& like = expected_[position_of(buffer, original_.outputs)].value;
    results.push_back({std::make_shared<Storage>(like.dtype, like.dims, pool), like.dims});
    pointers.push_back(results.back().storage->on_device(pool));
    // The emulator notices an unwritten element, but a GPU's memory may hold an earlier answer.
    if (launcher.device().arch() && !like.bytes.empty()) {
      const std::vector<uint8_t> garbage(like.bytes.size(), 0xa5);
      launcher.device().upload(pointers.back(), garbage.data(), garbage.size());
    }
  }

  launcher.launch(step_.group, variant, sizes_.key_symbols, pointers);
  std::vector<Tensor> outputs;
  outputs.reserve(results.size());
  for (const StoredTensor& result : results) outputs.push_back(result.to_tensor());
  return outputs;
}

std::string Trial::check_outputs(std::vector<Tensor> outputs) const {
  if (outputs.size() != step_.outputs.size()) return "the number of outputs is wrong";
  for (size_t i = 0; i < outputs.size(); ++i) {
    const BoundedTensor& expected = expected_[position_of(step_.outputs[i], original_.outputs)];
    // A key may merge or split axes.
    if (outputs[i].element_count() == expected.value.element_count()) {
      outputs[i].dims = expected.value.dims;
    }
    const std::string mismatch = find_mismatch(outputs[i], expected);
    if (!mismatch.empty()) return fmt::format("output {}: {}", i, mismatch);
  }
  return "";
}

std::string Trial::check_variant(Launcher& launcher, const Variant& variant) const {
  if (std::string fault = check_bindings(step_, original_); !fault.empty()) return fault;
  try {
    return check_outputs(launch(launcher, variant));
  } catch (const InternalError& fault) {
    return fault.what();
  }
}

std::string Trial::check_key(const Key& key) const {
  if (std::string fault = check_bindings(step_, original_); !fault.empty()) return fault;
  std::vector<const Tensor*> inputs;
  inputs.reserve(step_.inputs.size());
  for (const View& view : step_.inputs) {
    inputs.push_back(&inputs_[position_of(view.buffer, original_.inputs)]);
  }
  try {
    return check_outputs(evaluate_function(key.function, sizes_.key_symbols, inputs));
  } catch (const Error& fault) {
    return fault.what();
  }
}

}  // namespace graphc
