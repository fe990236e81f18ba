#pragma once

#include "graph/values.h"

// What a convolution and its gradients mean, as gathers and a matrix product. The compiler spells
// them in another way, with windows. On each axis, feature i and tap j meet the image at
// i * stride + j * dilation - padding.
namespace graphc::property {

Value features_from(Value image, Value filter, const Shape& features, const Convolution& geometry);
Value image_from(Value features, Value filter, const Shape& image, const Convolution& geometry);
Value filter_from(Value image, Value features, const Shape& filter, const Convolution& geometry);

}  // namespace graphc::property
