#include "host/library_convolutions.h"

#include <algorithm>
#include <iterator>

#include "host/conv_geometry.h"

namespace graphc::host {
namespace {

using Result = ConvolutionArguments::Result;

Dims with_channels_second(Dims dims, bool channel_last) {
  if (channel_last) std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return dims;
}

/// The least padding after the image with which there are as many features as the geometry has.
int64_t least_padding_after(const ConvGeometry::Axis& axis) {
  const int64_t reach = (axis.taps - 1) * axis.dilation + 1;
  return (axis.features - 1) * axis.stride + reach - axis.image - axis.padding;
}

/// Only a damaged plan has a result whose size does not follow from the attributes.
void check_extents(const ConvGeometry& geometry, const Attributes& attributes, bool transposed) {
  const std::vector<int64_t> paddings = attributes.integers("paddings");
  const size_t rank = geometry.filter_dims.size() - 2;
  if (attributes.text("padding_algorithm", "EXPLICIT") != "EXPLICIT" || paddings.empty()) return;
  for (size_t i = 0; i < rank; ++i) {
    const ConvGeometry::Axis& axis = geometry.axes[geometry.axes.size() - rank + i];
    const int64_t spare =
        paddings[(i + 1) * (paddings.size() / rank) - 1] - least_padding_after(axis);
    // Paddle gives one feature for an input that is a little too small.
    const int64_t least = !transposed && axis.features == 1 ? 1 - axis.stride : 0;
    if (spare < least || (!transposed && spare >= axis.stride)) {
      throw InputError("the size of its result does not follow from its attributes");
    }
  }
}

/// Equal padding is what cuDNN supports best, so it is taken if it gives as many features.
int64_t padding_after(const ConvGeometry::Axis& axis) {
  const int64_t least = least_padding_after(axis);
  return std::clamp(axis.padding, least, least + axis.stride - 1);
}

ConvolutionArguments arguments_of(const ConvGeometry& geometry, DType dtype) {
  ConvolutionArguments arguments{
      .dtype = dtype,
      .channel_last = geometry.channel_last,
      .image = with_channels_second(geometry.image_dims, geometry.channel_last),
      .filter = geometry.filter_dims,
      .features = with_channels_second(geometry.feature_dims, geometry.channel_last)};
  for (size_t i = geometry.axes.size() + 2 - arguments.filter.size(); i < geometry.axes.size();
       ++i) {
    const ConvGeometry::Axis& axis = geometry.axes[i];
    arguments.strides.push_back(axis.stride);
    arguments.dilations.push_back(axis.dilation);
    arguments.padding_before.push_back(axis.padding);
    arguments.padding_after.push_back(padding_after(axis));
  }
  return arguments;
}

}  // namespace

bool is_convolution(std::string_view name) {
  if (name.ends_with("_grad")) name.remove_suffix(std::size("_grad") - 1);
  if (name.ends_with("_transpose")) name.remove_suffix(std::size("_transpose") - 1);
  return name == "conv2d" || name == "depthwise_conv2d" || name == "conv3d";
}

std::vector<StepConvolution> convolutions_of(std::string_view name, const Attributes& attributes,
                                             const std::vector<ExpectedResult>& types) {
  const bool is_gradient = name.ends_with("_grad");
  const bool transposed = name.find("_transpose") != std::string_view::npos;
  const bool for_input = is_gradient && attributes.flag("input_gradient");
  const bool for_filter = is_gradient && attributes.flag("filter_gradient");
  // The op's input, its filter, its result or that result's gradient, and the gradients asked for.
  if (std::ssize(types) != 3 + for_input + for_filter) {
    throw InputError("it has the wrong number of operands");
  }
  const DType dtype = types[0].dtype;
  if (!is_float(dtype) ||
      std::ranges::count(types, dtype, &ExpectedResult::dtype) != std::ssize(types)) {
    throw InputError("its operands must have one floating-point type");
  }
  if (for_input) require_dims(types[3].dims, types[0].dims, "the input's gradient");
  if (for_filter) require_dims(types.back().dims, types[1].dims, "the filter's gradient");

  const int image = transposed ? 2 : 0;
  const int features = 2 - image;
  const ConvGeometry geometry(attributes, types[image].dims, types[1].dims, types[features].dims,
                              transposed);
  if (std::ranges::any_of(types, [](const auto& type) { return product(type.dims) == 0; }))
    return {};

  check_extents(geometry, attributes, transposed);

  std::vector<StepConvolution> parts;
  const auto add = [&](Result result, int position) {
    StepConvolution part{arguments_of(geometry, dtype), image, 1, features};
    part.arguments.result = result;
    (result == Result::image    ? part.image
     : result == Result::filter ? part.filter
                                : part.features) = position;
    parts.push_back(std::move(part));
  };
  if (!is_gradient) add(transposed ? Result::image : Result::features, 2);
  if (for_input) add(transposed ? Result::features : Result::image, 3);
  if (for_filter) add(Result::filter, for_input ? 4 : 3);
  return parts;
}

}  // namespace graphc::host
