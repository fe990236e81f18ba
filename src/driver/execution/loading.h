#pragma once

#include <map>
#include <string>
#include <vector>

#include "driver/execution/target.h"
#include "plan/weights.h"

namespace graphc {

/// All that a run starts from.
struct LoadedProgram {
  Plan plan;
  bool has_checksum = true;  ///< False for an old bundle, which may have been edited.
  std::vector<Tensor> inputs;
  Weights weights;
};

/// Compiles a program or opens a bundle, and reads or draws its inputs and weights as `options.run`
/// says. Throws InputError, also for a plan that cannot be run.
LoadedProgram load_for_run(const std::string& model, const Target& target, const Options& options,
                           BuildLog& log);

/// The tensors that `--input` names, by the names of the plan's inputs.
std::map<std::string, Tensor> read_given_inputs(const Plan& plan, const RunOptions& options);

}  // namespace graphc
