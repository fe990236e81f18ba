#pragma once

#include <optional>
#include <string>

#include "driver/execution/loading.h"

namespace graphc {

/// Wall times of a model on a GPU. Its inputs are on the card already, and its outputs stay there.
struct BenchReport {
  std::string card;
  double build_seconds = 0;  ///< Compiling, or reading the cache or the bundle.
  double load_seconds = 0;   ///< Uploading the weights, loading the kernels and the setup steps.
  double first_call_seconds = 0;
  int64_t runs = 0;  ///< After the first.
  double median_seconds = 0;
  double p99_seconds = 0;
  int64_t launches = 0;  ///< Of one run, as are the host steps.
  int64_t host_steps = 0;
  uint64_t weight_bytes = 0;
  uint64_t working_bytes = 0;  ///< The most device memory that the runs held besides the weights.
};

struct BenchLength {
  std::optional<int64_t> runs;
  double seconds = 2;  ///< Without a number of runs, it does as many as fit in about this time.
};

/// Leaves `build_seconds` at 0.
BenchReport bench_loaded(const LoadedProgram& program, const BenchLength& length, Device& device,
                         uint64_t seed, BuildLog& log);

/// Inputs and weights that are not given are drawn.
BenchReport bench_program(const std::string& model, std::optional<int64_t> runs,
                          const Target& target, Options options, BuildLog& log);

std::string to_text(const BenchReport& report);
std::string to_json(const BenchReport& report);

}  // namespace graphc
