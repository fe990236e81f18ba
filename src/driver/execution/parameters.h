#pragma once

#include <string>
#include <vector>

#include "driver/options.h"
#include "plan/plan.h"

namespace graphc {

/// A run's weights: those that `--params` names, those beside the program, or drawn ones.
std::vector<Tensor> gather_parameters(const Plan& plan, const std::string& model,
                                      const RunOptions& options);

/// The bytes that `--with-weights` stores. With no `path`, they are found beside the program.
std::string weights_for_bundle(const Plan& plan, const std::string& model, const std::string& path);

}  // namespace graphc
