#pragma once

#include <string_view>
#include <vector>

#include "host/host_ops.h"

namespace graphc::host {

/// A plan may come from a file, so host code checks every size that it indexes with.
struct HostOp {
  std::string_view name;
  std::vector<Tensor> (*run)(const HostCall& call);
};

// One function for each family. host_ops.cpp lists them.
std::vector<HostOp> convolution_ops();
std::vector<HostOp> convolution_gradient_ops();
std::vector<HostOp> deformable_convolution_ops();
std::vector<HostOp> recurrent_ops();
std::vector<HostOp> sorting_ops();
std::vector<HostOp> selection_ops();
std::vector<HostOp> log_sum_ops();
std::vector<HostOp> inverse_ops();
std::vector<HostOp> scatter_ops();
std::vector<HostOp> suppression_ops();
std::vector<HostOp> proposal_ops();
std::vector<HostOp> region_ops();
std::vector<HostOp> decoding_ops();

}  // namespace graphc::host
