#pragma once

#include <vector>

#include "runtime/model.h"

namespace graphc {

/// Computes a `gemm` or a `call` on the CPU. The inputs' dims are ignored.
std::vector<Tensor> run_host_step(const Model& model, const Step& step, const Sizes& sizes,
                                  const std::vector<const Tensor*>& inputs);

}  // namespace graphc
