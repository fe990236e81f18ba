#include "programs/programs.h"

#include <utility>

#include "testing/compile_plan.h"

namespace graphc::testing {

Tensor tensor_of(DType dtype, std::vector<int64_t> dims, const std::vector<double>& values) {
  Tensor tensor = Tensor::zeros(dtype, std::move(dims));
  for (int64_t i = 0; i < tensor.element_count(); ++i) {
    tensor.set_real(i, values[i % values.size()]);
  }
  return tensor;
}

Tensor floats(const std::vector<double>& values) {
  return tensor_of(DType::f32, {static_cast<int64_t>(values.size())}, values);
}

std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values;
  for (int64_t i = 0; i < tensor.element_count(); ++i) values.push_back(tensor.real_at(i));
  return values;
}

Value softmax_of(Value x) {
  const Value weights = unary(Prim::exp, x - reduce(Prim::reduce_max, x, {-1}, true));
  return weights * (1.0 / reduce(Prim::reduce_sum, weights, {-1}, true));
}

Value TestProgram::input(const std::string& name, Shape shape, DType dtype) {
  const Value value = builder_.input(dtype, std::move(shape));
  builder_.graph().inputs.push_back({name, value.id()});
  return value;
}

Value TestProgram::parameter(const std::string& name, Shape shape) {
  const Value value = builder_.input(DType::f32, std::move(shape));
  builder_.graph().parameters.push_back({name, value.id()});
  return value;
}

void TestProgram::output(Value value) { builder_.graph().outputs.push_back({"out", value.id()}); }

void TestProgram::begin_op(const std::string& name) {
  builder_.set_source(static_cast<int32_t>(builder_.graph().ops.size()));
  builder_.graph().ops.push_back({name});
}

BuiltPlan TestProgram::compiled(const FusionOptions& options) const {
  BuiltPlan built = planned(options);
  compile_plan(built.plan, Nvrtc());
  return built;
}

}  // namespace graphc::testing
