#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/library.h"
#include "shape/shape.h"
#include "tensor/attributes.h"
#include "tensor/tensor.h"

namespace graphc {

/// The type that a plan expects of a step's result.
struct ExpectedResult {
  /// A dim that depends on the data, which host code decides.
  static constexpr int64_t unknown = -1;

  DType dtype = DType::opaque;
  std::vector<int64_t> dims;
};

/// One run of a `call` step. The attributes and inputs are those that the op's lowering recorded.
struct HostCall {
  Attributes attributes;
  std::vector<Tensor> inputs;
  std::vector<ExpectedResult> results;
  int threads = 1;  ///< The most that it may use. Results do not depend on it.
};

/// Lines of primitives, ready to run at any sizes.
using Evaluator =
    std::function<std::vector<Tensor>(const Bindings&, const std::vector<const Tensor*>& inputs)>;

/// What computes the steps that are not kernels. The runtime itself knows no op and no primitive.
struct HostCode {
  std::function<bool(std::string_view name)> has_op;
  std::function<std::vector<Tensor>(std::string_view name, const HostCall&)> run_op;
  /// Throws InputError for what cuBLAS would refuse, given the sizes of A, B and C in bytes.
  std::function<void(const GemmArguments&, size_t a, size_t b, size_t c)> check_gemm;
  std::function<void(const GemmArguments&, std::span<const uint8_t> a, std::span<const uint8_t> b,
                     std::span<uint8_t> c)>
      run_gemm;
  std::function<bool(std::string_view name)> is_convolution;
  /// What such an op asks of cuDNN, given the types of its inputs and then its results.
  std::function<std::vector<StepConvolution>(std::string_view name, const Attributes&,
                                             const std::vector<ExpectedResult>& types)>
      convolutions_of;
  // The caller's own code for ops that graphc lacks, if any. `op` is an index into Plan::ops.
  std::function<bool(std::string_view name)> supplies_op;
  std::function<std::vector<Tensor>(std::string_view name, int32_t op, const HostCall&)>
      run_supplied_op;
  /// Empty where there is no evaluator, as on a server.
  std::function<Evaluator(const std::string& text)> make_evaluator;
  int threads = 1;
};

}  // namespace graphc
