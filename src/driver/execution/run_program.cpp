#include "driver/execution/run_program.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "check/full_host_code.h"
#include "driver/execution/loading.h"
#include "frontend/npy.h"
#include "frontend/paths.h"
#include "frontend/weights.h"
#include "plan/bundle.h"
#include "runtime/seeded.h"
#include "support/error.h"
#include "support/file.h"
#include "support/json_writer.h"
#include "support/output_folder.h"
#include "support/parallel.h"
#include "support/text.h"

namespace graphc {
namespace {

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

std::vector<Tensor> run_steps(Executor& executor, const RunOptions& run) {
  if (!run.steps) return executor.run(random_stream(run.seed, 0));
  std::vector<Tensor> outputs;
  for (int64_t step = 0; step < *run.steps; ++step) {
    append_step(outputs, executor.run(random_stream(run.seed, step)));
  }
  return outputs;
}

void check_comparable(const std::string& model, const Target& target) {
  if (!target.device) {
    throw InputError(
        "--compare compares kernels with --device reference, so it needs another device");
  }
  if (model == "-" || is_bundle(model)) {
    throw InputError(
        "--compare plans the program again, so it needs its file, not a bundle or a pipe");
  }
}

Comparison compare(const std::string& model, const Target& target, Options options,
                   const LoadedProgram& program, const std::vector<Tensor>& outputs) {
  for (const Tensor& input : program.inputs) options.example_sizes.push_back(input.dims);
  const Rerun rerun = [&](Plan plan, Device* device) {
    Executor executor(std::move(plan), device, full_host_code(usable_cores()));
    executor.set_inputs(program.inputs);
    executor.set_weights(program.weights);
    return run_steps(executor, options.run);
  };
  return compare_with_reference(model, target, options, outputs, rerun);
}

}  // namespace

RunReport run_program(const std::string& model, const std::string& folder, const Target& target,
                      const Options& options, BuildLog& log, bool compares) {
  const RunOptions& run = options.run;
  if (compares) check_comparable(model, target);
  LoadedProgram program = load_for_run(model, target, options, log);
  Executor executor(std::move(program.plan), target.device.get(), full_host_code(usable_cores()),
                    log.warning_sink());
  executor.set_inputs(compares ? program.inputs : std::move(program.inputs));
  executor.set_weights(compares ? program.weights : std::move(program.weights));
  // Before the run, which may be long.
  make_folder(folder);
  if (!run.save_params.empty()) make_folder(folder_of(run.save_params));

  std::vector<Tensor> outputs;
  try {
    const PassTimer timer(log, "run");
    outputs = run_steps(executor, run);
  } catch (const InternalError& fault) {
    if (!program.has_checksum) blame_unchecked_bundle(fault);
    throw;
  }
  if (!run.save_params.empty()) {
    write_file_atomically(run.save_params, encode_weights(executor.parameters()));
  }
  RunReport report{target.kind, write_outputs(executor.plan(), outputs, folder),
                   executor.counters()};
  if (compares) report.comparison = compare(model, target, options, program, outputs);
  return report;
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
    if (report.comparison) {
      json.key("comparison").object([&] { write_fields(json, *report.comparison); });
    }
    const ContextCounters& counters = report.counters;
    json.field("steps", counters.runs);
    json.field("executors_prepared", counters.instances);
    json.field("kernels_loaded", counters.kernels_loaded);
    json.field("launches", counters.launches);
    json.field("graph_launches", counters.graph_launches);
    json.field("host_steps", counters.host_steps);
    json.key("device_memory").object([&] {
      json.field("allocations", counters.memory.allocations);
      json.field("reuses", counters.memory.reuses);
      json.field("peak_bytes", counters.memory.peak_bytes);
    });
  });
}

}  // namespace graphc
