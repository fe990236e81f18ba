#pragma once

#include <string_view>
#include <vector>

#include "runtime/host/host_ops.h"

namespace graphc::host {

/// A plan may come from a file, so host code checks every size that it indexes with.
struct HostOp {
  std::string_view name;
  std::vector<Tensor> (*run)(const HostCall& call);
};

// One function for each family. host_ops.cpp lists them.
std::vector<HostOp> convolution_ops();

}  // namespace graphc::host
