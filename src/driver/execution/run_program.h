#pragma once

#include <string>
#include <vector>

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
  int executors_prepared = 0;
  ExecutorCounters counters;
};

/// Runs a program or a bundle as `options.run` says, and writes `folder`/output_N.npy in place of
/// any that are there. A run that fails leaves the old files as they were.
RunReport run_program(const std::string& model, const std::string& folder, const Target& target,
                      const Options& options, BuildLog& log);

/// The document of `run --json`.
std::string to_json(const RunReport& report);

}  // namespace graphc
