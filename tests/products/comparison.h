#pragma once

#include <map>
#include <string>
#include <vector>

#include "codegen/generate.h"
#include "programs/programs.h"

namespace graphc::testing {

/// A program's kernels beside the same program unfused, whose products the host's library code
/// computes. The two share no code for products, attention or index arithmetic.
class Comparison {
public:
  explicit Comparison(const TestProgram& program, const CodegenOptions& codegen = {},
                      const FusionOptions& fusion = {});

  const Plan& plan() const { return built_.plan; }
  /// Of the launches of a run, in order.
  std::vector<std::string> kinds() const;

  /// Runs both on inputs between -1 and 1, or on those in `given`, with these values for the
  /// symbols. Outputs must agree to `tolerance` of the largest, and in where they are not finite.
  void agree_at(const std::vector<int64_t>& symbols, double tolerance,
                const std::map<std::string, Tensor>& given = {}) const;
  /// Of a run's last launch.
  uint64_t tensor_core_instructions(const std::vector<int64_t>& symbols) const;
  /// Checks every variant with verify's error bounds.
  void verify() const;

private:
  std::vector<Tensor> run(const Plan& plan, Device* device, const std::vector<int64_t>& symbols,
                          const std::map<std::string, Tensor>& given) const;

  BuiltPlan built_;
  Plan unfused_;
};

/// A few roundings of the dtype.
double tolerance_of(DType dtype);

}  // namespace graphc::testing
