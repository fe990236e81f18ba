#pragma once

#include <string>
#include <vector>

#include "check/emulator_device.h"
#include "check/full_host_code.h"
#include "graph/values.h"
#include "planner/build_plan.h"
#include "planner/plan_functions.h"

namespace graphc::testing {

Tensor tensor_of(DType dtype, std::vector<int64_t> dims, const std::vector<double>& values);
/// A float32 vector.
Tensor floats(const std::vector<double>& values);
std::vector<double> values_of(const Tensor& tensor);

/// Over the last axis, spelled as the op is lowered.
Value softmax_of(Value x);

/// A graph written by hand.
class TestProgram {
public:
  Builder& builder() { return builder_; }

  Value input(const std::string& name, Shape shape, DType dtype = DType::f32);
  Value parameter(const std::string& name, Shape shape);
  void output(Value value);
  /// What follows belongs to an op of this name.
  void begin_op(const std::string& name);

  Plan reference_plan() const { return build_reference_plan(builder_.graph()); }
  BuiltPlan planned(const FusionOptions& options = {}) const {
    return build_plan(builder_.graph(), options);
  }
  BuiltPlan compiled(const FusionOptions& options = {}) const;

private:
  Builder builder_;
};

}  // namespace graphc::testing
