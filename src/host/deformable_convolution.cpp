#include "host/conv_geometry.h"
#include "host/host_table.h"
#include "host/matrix.h"
#include "host/plane.h"

namespace graphc::host {
namespace {

/// What each tap reads from one channel, as [taps, feature positions]. `offsets` holds a plane of
/// vertical and a plane of horizontal shifts for each tap. `mask` may be null.
std::vector<double> unfold(const ConvGeometry& geometry, const Plane& plane, const double* offsets,
                           const double* mask) {
  const ConvGeometry::Axis& height = geometry.axes[1];
  const ConvGeometry::Axis& width = geometry.axes[2];
  const auto unshifted = [](const ConvGeometry::Axis& axis, int64_t position, int64_t tap) {
    return static_cast<double>(position * axis.stride + tap * axis.dilation - axis.padding);
  };
  const int64_t size = geometry.feature_size();
  std::vector<double> unfolded(geometry.tap_count() * size);
  for (int64_t tap = 0; tap < geometry.tap_count(); ++tap) {
    const double* shifts = offsets + 2 * tap * size;
    for (int64_t i = 0; i < size; ++i) {
      const double y = unshifted(height, i / width.features, tap / width.taps) + shifts[i];
      const double x = unshifted(width, i % width.features, tap % width.taps) + shifts[size + i];
      unfolded[tap * size + i] = plane.bilinear(y, x) * (mask ? mask[tap * size + i] : 1);
    }
  }
  return unfolded;
}

std::vector<Tensor> run_deformable_convolution(const HostCall& call) {
  const Tensor& input = input_of(call, 0, {any, any, any, any});
  const Dims& dims = result_of(call, 0).dims;
  const ConvGeometry geometry(call.attributes, input.dims, input_of(call, 1).dims, dims);
  const int64_t channels = input.dims[1];
  const int64_t fields = positive_attribute(call.attributes, "deformable_groups", 1);
  if (geometry.channel_last) throw InputError("the channels must come first");
  if (channels % fields != 0) throw InputError("{} groups do not divide the channels", fields);

  const int64_t taps = geometry.tap_count(), size = geometry.feature_size();
  const auto per_tap = [&](size_t index, int64_t planes) {
    const Dims wanted = {dims[0], product({fields, taps, planes}), dims[2], dims[3]};
    return values_of<double>(input_of(call, index, wanted));
  };
  const std::vector<double> image = values_of<double>(input);
  const std::vector<double> filter = values_of<double>(input_of(call, 1));
  const std::vector<double> offsets = per_tap(2, 2);
  const std::vector<double> mask = call.inputs.size() > 3 ? per_tap(3, 1) : std::vector<double>();

  std::vector<double> features(product(dims));
  const int64_t filter_width = geometry.image_channels * taps;
  for (int64_t plane = 0; plane < geometry.batch * channels; ++plane) {
    const int64_t field_start = plane / (channels / fields) * taps * size;
    const std::vector<double> unfolded = unfold(
        geometry, {image.data() + plane * geometry.image_size(), input.dims[2], input.dims[3]},
        offsets.data() + 2 * field_start, mask.empty() ? nullptr : mask.data() + field_start);
    const int64_t slab = plane / geometry.image_channels;
    const double* weights = filter.data() +
                            slab % geometry.groups * geometry.feature_channels * filter_width +
                            plane % geometry.image_channels * taps;
    add_product<double>(geometry.feature_channels, size, taps, {weights, filter_width},
                        {unfolded.data(), size},
                        features.data() + slab * geometry.feature_channels * size, size);
  }
  return {tensor_of(input.dtype, dims, features)};
}

}  // namespace

std::vector<HostOp> deformable_convolution_ops() {
  return {{"deformable_conv", run_deformable_convolution}};
}

}  // namespace graphc::host
