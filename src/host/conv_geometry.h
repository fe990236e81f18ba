#pragma once

#include <array>
#include <cstdint>

#include "host/tensors.h"

namespace graphc::host {

/// A convolution from an image to features, through a filter of [feature channels, image channels
/// per group, sizes...]. A transposed convolution goes the other way.
struct ConvGeometry {
  /// Feature position i reads the image at i * stride + tap * dilation - padding.
  struct Axis {
    int64_t image = 1, features = 1, taps = 1;
    int64_t stride = 1, dilation = 1, padding = 0;
  };

  /// Reads Paddle's attributes, and throws InputError unless the shapes suit each other. `SAME`
  /// padding follows from the op's input, which is the features if the op is transposed.
  ConvGeometry(const Attributes& attributes, Dims image, Dims filter, Dims features,
               bool transposed = false);

  int64_t image_size() const { return axes[0].image * axes[1].image * axes[2].image; }
  int64_t feature_size() const { return axes[0].features * axes[1].features * axes[2].features; }
  int64_t tap_count() const { return axes[0].taps * axes[1].taps * axes[2].taps; }

  Dims image_dims, filter_dims, feature_dims;
  bool channel_last = false;
  int64_t batch = 0, groups = 1;
  int64_t image_channels = 0, feature_channels = 0;  ///< Of one group.
  std::array<Axis, 3> axes;                          ///< In two dimensions, the first has size 1.
};

}  // namespace graphc::host
