#pragma once

#include <string_view>
#include <vector>

#include "runtime/host_code.h"

// Paddle's convolutions and their gradients, as HostCode describes them to cuDNN.
namespace graphc::host {

bool is_convolution(std::string_view name);

/// Throws InputError unless the shapes suit the attributes. Gives none if a tensor is empty.
std::vector<StepConvolution> convolutions_of(std::string_view name, const Attributes& attributes,
                                             const std::vector<ExpectedResult>& types);

}  // namespace graphc::host
