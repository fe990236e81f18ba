#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace graphc {

/// A dense tensor in host memory that something else owns.
struct HostView {
  DType dtype = DType::opaque;
  std::vector<int64_t> dims;
  const void* data = nullptr;      ///< It need not be aligned.
  const Tensor* tensor = nullptr;  ///< Where that is what holds the data.

  static HostView of(const Tensor& tensor) {
    return {tensor.dtype, tensor.dims, tensor.bytes.data(), &tensor};
  }
};

/// One tensor for each of a plan's parameters.
struct Weights {
  std::vector<HostView> tensors;
  std::shared_ptr<const void> owner;
};

Weights weights_of(std::shared_ptr<const std::vector<Tensor>> tensors);

/// Maps a .pdiparams file into memory, so that nothing is copied. Throws InputError if it does not
/// have the `checksum`, or if it does not hold the plan's parameters.
Weights map_weights(const std::string& path, const Plan& plan,
                    const std::optional<Digest>& checksum = std::nullopt);

}  // namespace graphc
