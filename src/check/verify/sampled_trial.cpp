#include <algorithm>
#include <utility>

#include "check/reference/element_evaluator.h"
#include "check/verify/block_sample.h"
#include "check/verify/trial.h"
#include "graph/attention.h"
#include "runtime/seeded.h"
#include "support/error.h"

namespace graphc {
namespace {

using reference::ElementEvaluator;

// In units of ElementEvaluator::work().
constexpr int64_t work_for_probing = 300'000;
constexpr int64_t work_for_comparing = 6'000'000;

// The emulator runs a whole launch if that is quick, and a slow one to settle a doubt.
constexpr double quick_launch_cost = 6e8;
constexpr double slow_launch_cost = 2e11;
constexpr uint64_t most_bytes_on_emulator = uint64_t{450} << 20;

constexpr int64_t probed_stretches = 24;
constexpr int64_t read_stretches = 1024;
constexpr int64_t stretch_elements = 32;

/// With its records of what has been written, and by whom.
uint64_t bytes_on_emulator(const Experiment& experiment) {
  uint64_t total = 0;
  for (const auto& input : experiment.inputs()) total += 2 * input.bytes();
  for (const auto& output : experiment.outputs())
    total += 2 * output.bytes() + 8 * output.elements();
  return total;
}

/// The results at as many of `positions`, from the front, as `work` pays for.
BoundedTensor evaluate_some(ElementEvaluator& evaluator, size_t output, DType dtype,
                            const std::vector<int64_t>& positions, int64_t work) {
  std::vector<reference::Element> elements;
  const int64_t limit = evaluator.work() + work;
  for (const int64_t position : positions) {
    if (elements.size() >= 2 && evaluator.work() > limit) break;
    elements.push_back(evaluator.output(output, position));
  }
  const auto count = static_cast<int64_t>(elements.size());
  const reference::Array values = reference::Array::allocate(dtype, {count});
  Tensor radii = Tensor::zeros(DType::f64, {count});
  for (int64_t i = 0; i < count; ++i) {
    values.cells[i] = elements[i].value;
    radii.data<double>()[i] = elements[i].radius;
  }
  return {values.to_tensor(), std::move(radii)};
}

/// Where stretches of an output start: at its two ends, at the ends of rows, and anywhere.
std::vector<int64_t> stretch_starts(const Experiment::Argument& output, int64_t length,
                                    int64_t count, uint64_t seed) {
  const int64_t last = output.elements() - length;
  std::vector<int64_t> starts;
  if (length == 0) return starts;
  if (output.elements() <= length * count) {
    for (int64_t start = 0; start < last; start += length) starts.push_back(start);
    starts.insert(starts.begin(), last);
    return starts;
  }
  Random random(seed);
  for (starts = {last, 0}; static_cast<int64_t>(starts.size()) < count;) {
    int64_t start = random.integer(0, last);
    if (random.one_in(3)) start -= start % output.dims.back() + length / 2;
    starts.push_back(std::max<int64_t>(start, 0));
  }
  return starts;
}

class SampledTrial final : public Trial {
public:
  explicit SampledTrial(Experiment& experiment) : experiment_(experiment) {
    experiment.choose_data([&] { return probe(); });
  }

  Outcome check_variant(Launcher& launcher, const Variant& variant) override {
    Outcome outcome;
    outcome.evidence.resize(experiment_.outputs().size());
    outcome.sampling.blocks = experiment_.sizes().key_symbols.evaluate(variant.blocks);
    for (const auto& output : experiment_.outputs()) outcome.sampling.elements += output.elements();
    std::vector<std::pair<size_t, Results>> results;
    try {
      results = run(launcher, variant, outcome);
    } catch (const InternalError& fault) {
      outcome.fault = fault.what();
      outcome.is_device_fault = true;
    }
    // What one part leaves of its share of the work goes to those that follow.
    const int64_t limit = evaluator_->work() + work_for_comparing;
    auto left = static_cast<int64_t>(results.size());
    for (auto& [output, part] : results) {
      compare(output, std::move(part), (limit - evaluator_->work()) / left--, outcome);
      if (!outcome.fault.empty()) break;
    }
    // Stretches may overlap.
    Sampling& sampling = outcome.sampling;
    sampling.elements_compared = std::min(sampling.elements_compared, sampling.elements);
    return outcome;
  }

  bool agrees_with(const Key& key) override {
    const auto inputs = [&](size_t input, int64_t position) {
      return experiment_.data()[experiment_.inputs().at(input).number].at(position);
    };
    try {
      const Function function = without_attention(key.function);
      ElementEvaluator of_key(function, experiment_.sizes().key_symbols, inputs, {});
      const size_t output = latest_.first;
      const Experiment::Argument& argument = experiment_.outputs().at(output);
      const auto evaluate = [&](ElementEvaluator& evaluator, size_t number) {
        return evaluate_some(evaluator, number, argument.dtype, latest_.second, INT64_MAX / 2);
      };
      return find_mismatch(evaluate(of_key, output).value, evaluate(*evaluator_, argument.number))
          .empty();
    } catch (const Error&) {
      return false;
    }
  }

private:
  std::vector<Evidence> probe() {
    evaluator_.emplace(
        experiment_.function(), experiment_.sizes().plan_symbols,
        [&](size_t input, int64_t position) { return experiment_.data()[input].at(position); },
        experiment_.accuracy());
    std::vector<Evidence> evidence;
    const auto work = work_for_probing / static_cast<int64_t>(experiment_.outputs().size());
    for (const Experiment::Argument& output : experiment_.outputs()) {
      const int64_t length = output.is_fault_flag || output.elements() == 0 ? 0 : 1;
      const std::vector<int64_t> positions =
          stretch_starts(output, length, probed_stretches, experiment_.seed());
      evidence.push_back(
          evidence_of(evaluate_some(*evaluator_, output.number, output.dtype, positions, work)));
    }
    return evidence;
  }

  std::vector<std::pair<size_t, Results>> run(Launcher& launcher, const Variant& variant,
                                              Outcome& outcome) const {
    std::vector<std::pair<size_t, Results>> results;
    auto* emulator = dynamic_cast<EmulatorDevice*>(&launcher.device());
    const int64_t blocks = outcome.sampling.blocks;
    bool runs_whole = emulator == nullptr;
    if (emulator != nullptr) {
      BlockRunner runner(experiment_, launcher, *emulator, variant);
      BlockSample sample = sample_blocks(runner, experiment_, variant);
      outcome.gap = doubt_about_coverage(sample, experiment_, variant);
      outcome.sampling.blocks_run = static_cast<int64_t>(sample.size());
      double cost = 0;
      for (auto& [block, run] : sample) {
        cost += run.cost * static_cast<double>(blocks) / static_cast<double>(sample.size());
        for (size_t output = 0; output < run.outputs.size(); ++output) {
          if (run.outputs[output].count == 0) continue;
          results.emplace_back(output, std::move(run.outputs[output].sample));
        }
      }
      runs_whole = bytes_on_emulator(experiment_) <= most_bytes_on_emulator &&
                   cost <= (outcome.gap.empty() ? quick_launch_cost : slow_launch_cost);
    }
    if (!runs_whole) return results;

    results.clear();
    const DeviceTensors tensors(experiment_, launcher, variant);
    tensors.fill_all();
    tensors.launch();
    for (size_t output = 0; output < experiment_.outputs().size(); ++output) {
      if (emulator != nullptr) tensors.read_and_discard(output);
      results.emplace_back(output, read_stretches_of(tensors, output));
    }
    outcome.sampling.blocks_run = blocks;
    outcome.gap.clear();
    return results;
  }

  Results read_stretches_of(const DeviceTensors& tensors, size_t output) const {
    const Experiment::Argument& argument = experiment_.outputs()[output];
    const int64_t length = std::min(stretch_elements, argument.elements());
    Results results{{}, {argument.dtype}};
    for (const int64_t start :
         stretch_starts(argument, length, read_stretches, experiment_.seed())) {
      const std::vector<uint8_t> bytes = tensors.read(output, start, length).bytes;
      results.values.bytes.insert(results.values.bytes.end(), bytes.begin(), bytes.end());
      for (int64_t i = 0; i < length; ++i) results.positions.push_back(start + i);
    }
    return results;
  }

  void compare(size_t output, Results results, int64_t work, Outcome& outcome) {
    const Experiment::Argument& argument = experiment_.outputs()[output];
    if (argument.is_excused(results.values)) return;
    const BoundedTensor expected =
        evaluate_some(*evaluator_, argument.number, argument.dtype, results.positions, work);
    results.positions.resize(expected.value.element_count());
    results.values.dims = expected.value.dims;
    results.values.bytes.resize(expected.value.bytes.size());
    outcome.evidence[output] += evidence_of(expected);
    outcome.sampling.elements_compared += expected.value.element_count();
    latest_ = {output, results.positions};

    const Selection selection{argument.dims, std::move(results.positions)};
    const std::string mismatch = find_mismatch(results.values, expected, &selection);
    if (!mismatch.empty()) outcome.fault = fmt::format("output {}: {}", output, mismatch);
  }

  const Experiment& experiment_;
  std::optional<ElementEvaluator> evaluator_;
  /// The output and the positions that were compared last, and so hold any mismatch.
  std::pair<size_t, std::vector<int64_t>> latest_;
};

}  // namespace

Sampling& Sampling::operator+=(const Sampling& other) {
  blocks += other.blocks;
  blocks_run += other.blocks_run;
  elements += other.elements;
  elements_compared += other.elements_compared;
  return *this;
}

std::unique_ptr<Trial> make_sampled_trial(Experiment& experiment) {
  return std::make_unique<SampledTrial>(experiment);
}

}  // namespace graphc
