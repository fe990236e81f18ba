#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cache/cache_options.h"
#include "codegen/generate.h"
#include "driver/strategy.h"
#include "driver/tuning.h"
#include "ops/lower_program.h"

namespace graphc {

struct RunOptions {
  std::vector<std::pair<std::string, std::string>> inputs;  ///< A name and a .npy file.
  bool random_inputs = false;
  uint64_t seed = 0;
  std::string params;       ///< Empty: look beside the program.
  std::string save_params;  ///< Empty: do not save.
  std::string device;       ///< "emulator", "cuda", "reference", or empty to choose.
  std::optional<int64_t> steps;
};

/// The flags, the strategy file and the environment, merged. No stage reads those itself.
struct Options {
  std::vector<std::string> architectures = {"sm_90"};  ///< Sorted, without repeats.
  bool architectures_given = false;
  std::vector<ShapeOverride> shapes;
  InputSizes example_sizes;  ///< Set by replan_for_sizes alone.
  Strategy strategy;
  Tuning tuning;
  int jobs = 0;  ///< 0: as many as help.
  CacheOptions cache;
  RunOptions run;

  CodegenOptions codegen() const {
    return {architectures.front(), strategy.fast_math, strategy.block_size, "",
            strategy.fusion.precision != Precision::declared};
  }
};

/// Every option that a compiled plan or its warnings depend on, one `name value` a line. Equal
/// text and an equal program file give an equal plan.
std::string describe_build(const Options& options);

}  // namespace graphc
