#pragma once

#include "host/conv_geometry.h"

// The three products of a convolution. The tensors must have the geometry's dims, and the result
// has the dtype of the first. float16 and bfloat16 are summed in float32.
namespace graphc::host {

/// Gives features.
Tensor convolve(const ConvGeometry& geometry, const Tensor& image, const Tensor& filter,
                int threads);

/// Gives an image: the transposed convolution, and the gradient with respect to the image.
Tensor convolve_backward_data(const ConvGeometry& geometry, const Tensor& features,
                              const Tensor& filter, int threads);

/// Gives the gradient with respect to the filter.
Tensor convolve_backward_filter(const ConvGeometry& geometry, const Tensor& image,
                                const Tensor& features, int threads);

}  // namespace graphc::host
