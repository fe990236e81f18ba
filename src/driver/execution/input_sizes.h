#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/lower_program.h"
#include "plan/plan.h"
#include "tensor/tensor.h"

namespace graphc {

/// The values of the symbols of a plan's inputs, from the tensors that were given and from
/// `--shape`. Throws InputError if those disagree with the plan or leave a dim unknown.
Bindings size_inputs(const Plan& plan, const std::map<std::string, Tensor>& given,
                     const std::vector<ShapeOverride>& shapes);

/// Throws InputError, with a suggestion, unless the plan has such an input.
const NamedView& input_named(const Plan& plan, const std::string& name);

}  // namespace graphc
