#include "host/conv_geometry.h"

#include <algorithm>

namespace graphc::host {
namespace {

std::vector<int64_t> bounded_list(const Attributes& attributes, std::string_view name, size_t count,
                                  int64_t least, int64_t fallback) {
  std::vector<int64_t> values = attributes.integers(name, std::vector<int64_t>(count, fallback));
  const auto is_in_range = [least](int64_t value) { return value >= least && value <= INT32_MAX; };
  if ((values.size() != count && values.size() != 2 * count) ||
      !std::all_of(values.begin(), values.end(), is_in_range)) {
    throw InputError("'{}' cannot be {}", name, format_dims(values));
  }
  return values;
}

int64_t same_size_padding(const ConvGeometry::Axis& axis, int64_t extent) {
  const int64_t last_start = ((extent + axis.stride - 1) / axis.stride - 1) * axis.stride;
  return std::max<int64_t>(last_start + axis.taps - extent, 0) / 2;
}

}  // namespace

ConvGeometry::ConvGeometry(const Attributes& attributes, Dims image, Dims filter, Dims features,
                           bool transposed)
    : image_dims(std::move(image)),
      filter_dims(std::move(filter)),
      feature_dims(std::move(features)),
      groups(positive_attribute(attributes, "groups", 1)) {
  require_dims(filter_dims, Dims(filter_dims.size() == 5 ? 5 : 4, any), "the filter");
  if (filter_dims[0] % groups != 0) throw InputError("{} groups do not divide the filter", groups);
  const size_t rank = filter_dims.size() - 2;
  channel_last = attributes.text("data_format", "NCHW").ends_with('C');
  image_channels = filter_dims[1];
  feature_channels = filter_dims[0] / groups;

  Dims wanted(rank + 2, any);
  int64_t& wanted_channels = wanted[channel_last ? rank + 1 : 1];
  wanted_channels = image_channels * groups;
  require_dims(image_dims, wanted, transposed ? "the result" : "the input");
  batch = wanted[0] = image_dims[0];
  wanted_channels = filter_dims[0];
  require_dims(feature_dims, wanted, transposed ? "the input" : "the result");

  const auto strides = bounded_list(attributes, "strides", rank, 1, 1);
  const auto dilations = bounded_list(attributes, "dilations", rank, 1, 1);
  const auto paddings = bounded_list(attributes, "paddings", rank, -INT32_MAX, 0);
  const std::string algorithm = attributes.text("padding_algorithm", "EXPLICIT");
  for (size_t i = 0; i < rank; ++i) {
    const size_t position = i + (channel_last ? 1 : 2);
    Axis& axis = axes[axes.size() - rank + i];
    axis = {image_dims[position], feature_dims[position], filter_dims[i + 2], strides[i],
            dilations[i]};
    if (std::max({axis.image, axis.features, axis.taps}) > INT32_MAX) {
      throw InputError("an axis is too long");
    }
    if (algorithm == "SAME") {
      axis.padding = same_size_padding(axis, transposed ? axis.features : axis.image);
      axis.dilation = 1;
    } else if (algorithm != "VALID") {
      axis.padding = paddings[i * (paddings.size() / rank)];
    }
  }
}

}  // namespace graphc::host
