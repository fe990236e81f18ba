#include "ops/library/convolution.h"
#include "ops/training/training_ops.h"

namespace graphc::training {
namespace {

/// The step takes the input, the filter and dy. It gives only the gradients that are wanted, the
/// input's first, and its attributes say which those are.
void convolution_grad(OpContext& op, int spatial_rank) {
  Attributes attributes = convolution_attributes(op, spatial_rank);
  attributes.set("input_gradient", op.has_result(0));
  attributes.set("filter_gradient", op.has_result(1));

  Convolution geometry = convolution_geometry(op, spatial_rank);
  geometry.gives_input_gradient = op.has_result(0);
  geometry.gives_filter_gradient = op.has_result(1);

  std::vector<size_t> wanted;
  std::vector<ResultType> types;
  for (const size_t operand : {0U, 1U}) {
    if (!op.has_result(operand)) continue;
    wanted.push_back(operand);
    types.push_back(ResultType::of(op.tensor(operand).dtype(), op.tensor(operand).shape()));
  }
  const Tensors gradients =
      convolution_step(op, attributes, geometry, {op.tensor(0), op.tensor(1), op.tensor(2)}, types);
  for (size_t index = 0; index < wanted.size(); ++index) op.set(wanted[index], gradients[index]);
}

}  // namespace

void add_convolution_gradients(OpTable& table) {
  for (const char* name : {"conv2d_grad", "depthwise_conv2d_grad", "conv2d_transpose_grad",
                           "depthwise_conv2d_transpose_grad"}) {
    table.add(name, OpClass::library, [](OpContext& op) { convolution_grad(op, 2); });
  }
  for (const char* name : {"conv3d_grad", "conv3d_transpose_grad"}) {
    table.add(name, OpClass::library, [](OpContext& op) { convolution_grad(op, 3); });
  }
}

}  // namespace graphc::training
