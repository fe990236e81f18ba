#include "host/convolution.h"
#include "host/host_table.h"

// The inputs are those of the forward op, and then the gradient of its result.
namespace graphc::host {
namespace {

std::vector<Tensor> run_gradient(const HostCall& call) {
  const Tensor& image = input_of(call, 0);
  const Tensor& filter = input_of(call, 1);
  const Tensor& features = input_of(call, 2);
  const ConvGeometry geometry(call.attributes, image.dims, filter.dims, features.dims);
  std::vector<Tensor> gradients;
  if (call.attributes.flag("input_gradient")) {
    gradients.push_back(convolve_backward_data(geometry, features, filter, call.threads));
  }
  if (call.attributes.flag("filter_gradient")) {
    gradients.push_back(convolve_backward_filter(geometry, image, features, call.threads));
  }
  return gradients;
}

std::vector<Tensor> run_transposed_gradient(const HostCall& call) {
  const Tensor& features = input_of(call, 0);
  const Tensor& filter = input_of(call, 1);
  const Tensor& image = input_of(call, 2);
  const ConvGeometry geometry(call.attributes, image.dims, filter.dims, features.dims, true);
  std::vector<Tensor> gradients;
  if (call.attributes.flag("input_gradient")) {
    gradients.push_back(convolve(geometry, image, filter, call.threads));
  }
  if (call.attributes.flag("filter_gradient")) {
    gradients.push_back(convolve_backward_filter(geometry, image, features, call.threads));
  }
  return gradients;
}

}  // namespace

std::vector<HostOp> convolution_gradient_ops() {
  return {{"conv2d_grad", run_gradient},
          {"depthwise_conv2d_grad", run_gradient},
          {"conv3d_grad", run_gradient},
          {"conv2d_transpose_grad", run_transposed_gradient},
          {"depthwise_conv2d_transpose_grad", run_transposed_gradient},
          {"conv3d_transpose_grad", run_transposed_gradient}};
}

}  // namespace graphc::host
