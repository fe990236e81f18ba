#include "driver/execution/bench_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "check/full_host_code.h"
#include "runtime/context.h"
#include "runtime/seeded.h"
#include "support/json_writer.h"
#include "support/parallel.h"
#include "support/text.h"

namespace graphc {
namespace {

constexpr int64_t least_runs = 10;
constexpr int64_t most_runs = 10000;

class Stopwatch {
public:
  /// The seconds since the last lap.
  double lap() {
    const Clock::time_point start = std::exchange(start_, Clock::now());
    return std::chrono::duration<double>(start_ - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

class UploadedInputs {
public:
  explicit UploadedInputs(Device& device) : device_(device) {}
  ~UploadedInputs() {
    for (const TensorRef& input : inputs_) device_.free(std::bit_cast<DeviceAddress>(input.data));
  }
  UploadedInputs(const UploadedInputs&) = delete;
  UploadedInputs& operator=(const UploadedInputs&) = delete;

  void add(const Tensor& input) {
    const DeviceAddress address = device_.allocate(input.bytes.size());
    inputs_.push_back({input.dtype, input.dims, std::bit_cast<void*>(address), true});
    device_.upload(address, input.bytes.data(), input.bytes.size());
  }
  const std::vector<TensorRef>& all() const { return inputs_; }

private:
  Device& device_;
  std::vector<TensorRef> inputs_;
};

void time_runs(Context& context, const std::vector<TensorRef>& inputs, const BenchLength& length,
               uint64_t seed, BenchReport& report) {
  int64_t step = 0;
  const auto call = [&] {
    Stopwatch watch;
    context.run(inputs, {}, random_stream(seed, step++));
    context.wait();
    return watch.lap();
  };
  report.first_call_seconds = call();
  const ContextCounters before = context.counters();

  std::vector<double> seconds;
  double spent = 0;
  const auto wants_more = [&](int64_t done) {
    return length.runs ? done < *length.runs
                       : done < least_runs || (done < most_runs && spent < length.seconds);
  };
  while (wants_more(std::ssize(seconds))) spent += seconds.emplace_back(call());
  std::ranges::sort(seconds);

  const ContextCounters after = context.counters();
  report.runs = std::ssize(seconds);
  report.median_seconds = seconds[seconds.size() / 2];
  report.p99_seconds = seconds[(seconds.size() * 99 + 99) / 100 - 1];
  report.launches = (after.launches - before.launches) / report.runs;
  report.host_steps = (after.host_steps - before.host_steps) / report.runs;
  report.working_bytes = after.memory.peak_bytes;
}

}  // namespace

BenchReport bench_loaded(const LoadedProgram& program, const BenchLength& length, Device& device,
                         uint64_t seed, BuildLog& log) {
  BenchReport report{device.name()};
  const auto plan = std::make_shared<const Plan>(program.plan);
  UploadedInputs inputs(device);
  for (const Tensor& input : program.inputs) inputs.add(input);
  device.synchronize();
  for (const HostView& weight : program.weights.tensors) {
    report.weight_bytes += std::reduce(weight.dims.begin(), weight.dims.end(),
                                       int64_t{dtype_size(weight.dtype)}, std::multiplies());
  }

  Stopwatch watch;
  const Model loaded(plan, program.weights, &device, full_host_code(usable_cores()),
                     log.warning_sink());
  Context context(loaded);
  report.load_seconds = watch.lap();
  time_runs(context, inputs.all(), length, seed, report);
  return report;
}

BenchReport bench_program(const std::string& model, std::optional<int64_t> runs,
                          const Target& target, Options options, BuildLog& log) {
  options.run.random_inputs = true;
  Stopwatch watch;
  const LoadedProgram program = load_for_run(model, target, options, log);
  const double build_seconds = watch.lap();
  BenchReport report = bench_loaded(program, {runs}, *target.device, options.run.seed, log);
  report.build_seconds = build_seconds;
  return report;
}

std::string to_text(const BenchReport& report) {
  std::string text;
  const auto time = [&](const char* name, double seconds) {
    text += fmt::format("{:<18}{:>10.3f} ms\n", name, seconds * 1e3);
  };
  time("Build", report.build_seconds);
  time("Load", report.load_seconds);
  time("First call", report.first_call_seconds);
  time("Median", report.median_seconds);
  time("99th percentile", report.p99_seconds);
  return text +
         fmt::format(
             "{} on {}, each of {} and {}.\nThe weights take {}, and the runs another {}.\n",
             counted(report.runs, "run"), printable(report.card),
             fmt::format("{} {}", report.launches, report.launches == 1 ? "launch" : "launches"),
             counted(report.host_steps, "host step"), format_bytes(report.weight_bytes),
             format_bytes(report.working_bytes));
}

std::string to_json(const BenchReport& report) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("device", "cuda");
    json.field("card", report.card);
    json.field("build_seconds", report.build_seconds);
    json.field("load_seconds", report.load_seconds);
    json.field("first_call_seconds", report.first_call_seconds);
    json.field("runs", report.runs);
    json.field("median_seconds", report.median_seconds);
    json.field("p99_seconds", report.p99_seconds);
    json.field("launches", report.launches);
    json.field("host_steps", report.host_steps);
    json.field("weight_bytes", report.weight_bytes);
    json.field("working_bytes", report.working_bytes);
  });
}

}  // namespace graphc
