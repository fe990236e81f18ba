#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "program/attributes.h"
#include "program/tensor.h"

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

bool has_host_code(std::string_view name);

/// Runs the op `name` on the CPU. The results have the expected types. Throws InputError if there
/// is no such code, or if the inputs do not suit the op.
std::vector<Tensor> run_on_host(std::string_view name, const HostCall& call);

}  // namespace graphc
