#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/execution/comparison.h"
#include "driver/execution/target.h"
#include "runtime/executor.h"

namespace graphc {

struct RunReport {
  struct Output {
    std::string name;
    std::string file;
    DType dtype = DType::opaque;
    std::vector<int64_t> dims;
  };

  std::string device;
  std::vector<Output> outputs;
  ContextCounters counters;
  std::optional<Comparison> comparison;
};

/// Runs a program or a bundle as `options.run` says, and writes `folder`/output_N.npy in place of
/// any that are there. A run that fails leaves the old files as they were. With `compares`,
/// it also compares the outputs with the reference evaluator's.
RunReport run_program(const std::string& model, const std::string& folder, const Target& target,
                      const Options& options, BuildLog& log, bool compares = false);

/// The document of `run --json`.
std::string to_json(const RunReport& report);

}  // namespace graphc
