#include "driver/execution/library_trials.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "check/full_host_code.h"
#include "driver/compile.h"
#include "driver/execution/bench_program.h"
#include "driver/execution/comparison.h"
#include "runtime/executor.h"
#include "runtime/seeded.h"
#include "support/error.h"
#include "support/parallel.h"

namespace graphc {
namespace {

/// Of a whole call. Less is within the noise, and not worth a library on the server.
constexpr double least_gain = 1.01;
constexpr double seconds_for_each_trial = 0.25;

struct Outcome {
  std::vector<Tensor> outputs;
  int64_t host_steps = 0;
};

class Trials {
public:
  Trials(const std::string& model, const TuneOptions& tune, const Target& target, Options options,
         BuildLog& log)
      : file_(open_model(model)), target_(target), options_(std::move(options)), log_(log) {
    options_.run.random_inputs = true;
    program_ = load_for_run(model, target, options_, log);
    options_ = options_for(target, options_);
    if (!tune.fixes_shapes) options_.shapes.clear();
  }

  /// With the choices so far, and a library step for the kernel on trial.
  void build(const TuneReport& report, const TuneReport::Kernel* on_trial = nullptr) {
    options_.tuning = {};
    report.record_in(options_.tuning);
    if (on_trial != nullptr)
      options_.tuning.choices[{on_trial->key, report.architecture}].library = true;
    program_.plan = compile_program(file_, options_, log_, Wanted::plan).plan;
  }

  Outcome run_once() const {
    Executor executor(program_.plan, target_.device.get(), full_host_code(usable_cores()),
                      log_.warning_sink());
    executor.set_weights(program_.weights);
    executor.set_inputs(program_.inputs);
    Outcome outcome{executor.run(random_stream(options_.run.seed, 0))};
    outcome.host_steps = executor.counters().host_steps;
    return outcome;
  }

  double time_call() const {
    const BenchLength length{.seconds = seconds_for_each_trial};
    return bench_loaded(program_, length, *target_.device, options_.run.seed, log_).median_seconds;
  }

  /// Empty if it may stand in for `expected`.
  std::string refusal_of(const Outcome& outcome, const Outcome& expected) const {
    if (outcome.host_steps > expected.host_steps) return "the step would run on the CPU";
    for (size_t i = 0; i < expected.outputs.size(); ++i) {
      const Comparison::Output output = compare_output(outcome.outputs[i], expected.outputs[i],
                                                       options_.strategy.fusion.precision);
      if (output.verdict() != Comparison::Verdict::agrees)
        return fmt::format("output {} differs by {:.2g}", i, output.error);
    }
    return "";
  }

private:
  ModelFile file_;
  const Target& target_;
  Options options_;
  BuildLog& log_;
  LoadedProgram program_;
};

bool has_product(const TuneReport::Kernel& kernel) {
  return kernel.kind == "matmul" || kernel.kind == "convolution";
}

}  // namespace

void try_libraries(const std::string& model, const TuneOptions& tune, const Target& target,
                   Options options, BuildLog& log, TuneReport& report) {
  if (std::ranges::none_of(report.kernels, has_product)) return;
  Trials trials(model, tune, target, std::move(options), log);
  trials.build(report);
  const Outcome expected = trials.run_once();
  double best = trials.time_call();
  for (TuneReport::Kernel& kernel : report.kernels) {
    if (!has_product(kernel)) continue;
    TuneReport::LibraryTrial& trial = kernel.library.emplace(TuneReport::LibraryTrial());
    trial.earlier_call_seconds = best;
    try {
      trials.build(report, &kernel);
      trial.refusal = trials.refusal_of(trials.run_once(), expected);
      if (trial.refusal.empty()) trial.call_seconds = trials.time_call();
    } catch (const MachineError& error) {
      trial.refusal = error.what();
    }
    if (!trial.refusal.empty()) continue;
    trial.is_chosen = trial.call_seconds * least_gain < best;
    if (trial.is_chosen) best = trial.call_seconds;
  }
}

}  // namespace graphc
