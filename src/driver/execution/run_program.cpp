#include "driver/execution/run_program.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "driver/execution/input_sizes.h"
#include "frontend/model_file.h"
#include "frontend/npy.h"
#include "frontend/paths.h"
#include "frontend/weights.h"
#include "plan/bundle.h"
#include "plan/statistics.h"
#include "runtime/seeded.h"
#include "support/error.h"
#include "support/file.h"
#include "support/json_writer.h"
#include "support/output_folder.h"
#include "support/parallel.h"
#include "support/text.h"

namespace graphc {
namespace {

std::vector<Tensor> gather_inputs(const Plan& plan, const Options& options) {
  std::map<std::string, Tensor> given;
  for (const auto& [name, file] : options.run.inputs) {
    given[input_named(plan, name).name] = read_npy(file);
  }
  for (const NamedView& input : plan.inputs) {
    if (options.run.random_inputs || given.contains(input.name)) continue;
    throw InputError("input '{0}', {1}, is missing; add --input {0}=FILE.npy or --random-inputs",
                     printable(input.name), describe_type(plan, input.view));
  }

  const Bindings sizes = size_inputs(plan, given, options.shapes);
  std::vector<Tensor> inputs;
  for (const NamedView& input : plan.inputs) {
    const auto found = given.find(input.name);
    inputs.push_back(found != given.end() ? found->second
                                          : seeded_input(options.run.seed, input.name,
                                                         plan.buffers[input.view.buffer].dtype,
                                                         sizes.evaluate(input.view.shape)));
  }
  return inputs;
}

std::vector<WeightSpec> weight_specs(const Plan& plan) {
  std::vector<WeightSpec> specs;
  for (const NamedView& parameter : plan.parameters) {
    WeightSpec spec{parameter.name, plan.buffers[parameter.view.buffer].dtype};
    for (const Dim& dim : parameter.view.shape) {
      spec.dims.push_back(dim.is_constant() ? dim.constant() : -1);
    }
    specs.push_back(std::move(spec));
  }
  return specs;
}

std::vector<Tensor> gather_parameters(const Plan& plan, const std::string& model,
                                      const RunOptions& options) {
  const std::vector<WeightSpec> specs = weight_specs(plan);
  if (!options.params.empty()) return read_weights(options.params, specs);
  if (specs.empty()) return {};
  const bool from_bundle = is_bundle(model);
  if (!from_bundle) {
    if (const auto path = find_weights(locate_model(model), specs)) {
      return read_weights(*path, specs);
    }
  }

  std::vector<Tensor> drawn;
  for (const WeightSpec& spec : specs) {
    if (!options.random_inputs || std::count(spec.dims.begin(), spec.dims.end(), -1) > 0) {
      throw InputError("{}: {}, so parameter '{}', {}{}, is missing; add --params PATH{}",
                       printable(model),
                       from_bundle ? "a bundle holds no weights" : "no weights lie beside it",
                       printable(spec.name), dtype_name(spec.dtype), format_dims(spec.dims),
                       options.random_inputs ? "" : " or --random-inputs");
    }
    drawn.push_back(seeded_parameter(options.seed, spec.name, spec.dtype, spec.dims));
  }
  return drawn;
}

/// Adds one step's outputs to those of the earlier steps, along a leading axis.
void append_step(std::vector<Tensor>& stacked, std::vector<Tensor> outputs) {
  for (Tensor& output : outputs) output.dims.insert(output.dims.begin(), 1);
  if (stacked.empty()) {
    stacked = std::move(outputs);
    return;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::vector<int64_t> before(stacked[i].dims.begin() + 1, stacked[i].dims.end());
    const std::vector<int64_t> now(outputs[i].dims.begin() + 1, outputs[i].dims.end());
    if (before != now) {
      throw InputError("output {} changes its shape from {} to {}, so the steps cannot be stacked",
                       i, format_dims(before), format_dims(now));
    }
    ++stacked[i].dims[0];
    stacked[i].bytes.insert(stacked[i].bytes.end(), outputs[i].bytes.begin(),
                            outputs[i].bytes.end());
  }
}

void make_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw MachineError("cannot create the folder {}: {}. Name one that you can write to",
                       printable(folder), error.message());
  }
}

std::string output_name(size_t index) { return fmt::format("output_{}.npy", index); }

bool is_output_name(const std::string& name) {
  const size_t digits = name.find_first_of("0123456789");
  return digits != name.npos && name == output_name(std::strtoull(&name[digits], nullptr, 10));
}

std::vector<RunReport::Output> write_outputs(const Plan& plan, const std::vector<Tensor>& outputs,
                                             const std::string& folder) {
  std::vector<std::string> encoded(outputs.size());
  FolderContents contents{.is_own_file = is_output_name};
  std::vector<RunReport::Output> written;
  for (size_t i = 0; i < outputs.size(); ++i) {
    encoded[i] = encode_npy(outputs[i]);
    contents.files.push_back({output_name(i), encoded[i]});
    written.push_back({plan.outputs[i].name,
                       (std::filesystem::path(folder) / output_name(i)).string(), outputs[i].dtype,
                       outputs[i].dims});
  }
  replace_own_files(folder, contents);
  return written;
}

}  // namespace

RunReport run_program(const std::string& model, const std::string& folder, const Target& target,
                      const Options& options, BuildLog& log) {
  const RunOptions& run = options.run;
  ExecutorCache executors(target.device.get(), usable_cores());
  const Digest id = digest_of(model + "\n" + describe_build(options));
  const auto find_executor = [&]() -> Executor& {
    return executors.find_or_prepare(id, [&] {
      Plan plan = load_plan(model, target, options, log);
      plan.reuse_buffers = plan.reuse_buffers && options.strategy.enable_inplace;
      return plan;
    });
  };

  Executor& executor = find_executor();
  executor.set_inputs(gather_inputs(executor.plan(), options));
  executor.set_parameters(gather_parameters(executor.plan(), model, run));
  // Before the run, which may be long.
  make_folder(folder);
  if (!run.save_params.empty()) make_folder(folder_of(run.save_params));

  std::vector<Tensor> outputs;
  timed(log, "run", [&] {
    if (!run.steps) outputs = executor.run(random_stream(run.seed, 0));
    for (int64_t step = 0; step < run.steps.value_or(0); ++step) {
      append_step(outputs, find_executor().run(random_stream(run.seed, step)));
    }
  });
  if (!run.save_params.empty()) {
    write_file_atomically(run.save_params, encode_weights(executor.parameters()));
  }
  return {target.kind, write_outputs(executor.plan(), outputs, folder), executors.prepared_count(),
          executor.counters()};
}

std::string to_json(const RunReport& report) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("device", report.device);
    json.key("outputs").rows(report.outputs, [&](const RunReport::Output& output) {
      json.field("name", output.name);
      json.field("file", output.file);
      json.field("dtype", dtype_name(output.dtype));
      json.field("shape", output.dims);
    });
    const ExecutorCounters& counters = report.counters;
    json.field("steps", counters.runs);
    json.field("executors_prepared", report.executors_prepared);
    json.field("kernels_loaded", counters.kernels_loaded);
    json.field("launches", counters.launches);
    json.field("host_steps", counters.host_steps);
    json.key("device_memory").object([&] {
      json.field("allocations", counters.memory.allocations);
      json.field("reuses", counters.memory.reuses);
      json.field("peak_bytes", counters.memory.peak_bytes);
    });
  });
}

}  // namespace graphc
