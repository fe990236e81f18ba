#include <utility>

#include "check/verify/device_tensors.h"
#include "check/verify/trial.h"
#include "graph/attention.h"
#include "support/error.h"

namespace graphc {
namespace {

class WholeTrial final : public Trial {
public:
  explicit WholeTrial(Experiment& experiment) : experiment_(experiment) {
    experiment.choose_data([&] { return evaluate(); });
  }

  Outcome check_variant(Launcher& launcher, const Variant& variant) override {
    Outcome outcome{.evidence = evidence_};
    std::vector<Tensor> outputs;
    try {
      const DeviceTensors tensors(experiment_, launcher, variant);
      tensors.fill_all();
      tensors.launch();
      for (const Experiment::Argument& output : experiment_.outputs()) {
        outputs.push_back(tensors.read(outputs.size(), 0, output.elements()));
      }
    } catch (const InternalError& fault) {
      outcome.fault = fault.what();
      outcome.is_device_fault = true;
      return outcome;
    }
    outcome.fault = check_outputs(std::move(outputs));
    return outcome;
  }

  bool agrees_with(const Key& key) override {
    std::vector<const Tensor*> inputs;
    for (const Experiment::Argument& input : experiment_.inputs()) {
      inputs.push_back(&inputs_[input.number]);
    }
    try {
      const Bindings& symbols = experiment_.sizes().key_symbols;
      return check_outputs(evaluate_function(without_attention(key.function), symbols, inputs))
          .empty();
    } catch (const Error&) {
      return false;
    }
  }

private:
  std::vector<Evidence> evaluate() {
    const Function& function = experiment_.function();
    const Bindings& symbols = experiment_.sizes().plan_symbols;
    inputs_.clear();
    for (const TestInput& data : experiment_.data()) {
      const Shape& shape = function.nodes[function.inputs[inputs_.size()]].shape;
      inputs_.push_back(
          draw_test_input(data.range, data.dtype, symbols.evaluate(shape), data.seed));
    }
    std::vector<const Tensor*> inputs;
    inputs.reserve(inputs_.size());
    for (const Tensor& input : inputs_) inputs.push_back(&input);
    expected_ = evaluate_with_bounds(function, symbols, inputs, experiment_.accuracy());
    evidence_.clear();
    for (const Experiment::Argument& output : experiment_.outputs()) {
      evidence_.push_back(evidence_of(expected_[output.number]));
    }
    return evidence_;
  }

  std::string check_outputs(std::vector<Tensor> outputs) const {
    if (outputs.size() != experiment_.outputs().size()) return "the number of outputs is wrong";
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (experiment_.outputs()[i].is_excused(outputs[i])) continue;
      const BoundedTensor& expected = expected_[experiment_.outputs()[i].number];
      // A key may merge or split axes.
      if (outputs[i].element_count() == expected.value.element_count()) {
        outputs[i].dims = expected.value.dims;
      }
      const std::string mismatch = find_mismatch(outputs[i], expected);
      if (!mismatch.empty()) return fmt::format("output {}: {}", i, mismatch);
    }
    return "";
  }

  const Experiment& experiment_;
  // In the original's order.
  std::vector<Tensor> inputs_;
  std::vector<BoundedTensor> expected_;
  std::vector<Evidence> evidence_;
};

}  // namespace

std::unique_ptr<Trial> make_whole_trial(Experiment& experiment) {
  return std::make_unique<WholeTrial>(experiment);
}

}  // namespace graphc
