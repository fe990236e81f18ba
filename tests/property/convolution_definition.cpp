#include "convolution_definition.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace graphc::property {
namespace {

Value with_axis_moved(Value x, int64_t from, int64_t to) {
  std::vector<int64_t> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(x, order);
}

Shape spatial_dims(const Shape& shape, bool channel_last) {
  return {shape.begin() + (channel_last ? 1 : 2), shape.end() - (channel_last ? 1 : 0)};
}

/// [group, batch, positions..., channel of the group]
Shape grouped_shape(const Shape& shape, const Convolution& geometry) {
  Shape grouped = spatial_dims(shape, geometry.channel_last);
  grouped.insert(grouped.begin(), {geometry.groups, shape[0]});
  grouped.push_back(floor_div(geometry.channel_last ? shape.back() : shape[1], geometry.groups));
  return grouped;
}

Value grouped(Value x, const Convolution& geometry) {
  Shape shape = grouped_shape(x.shape(), geometry);
  shape.erase(shape.begin());
  shape.insert(shape.end() - 1, geometry.groups);
  if (!geometry.channel_last) x = with_axis_moved(x, 1, x.rank() - 1);
  return with_axis_moved(reshape(x, shape), x.rank() - 1, 0);
}

/// The inverse of `grouped`.
Value ungrouped(Value x, const Shape& shape, const Convolution& geometry) {
  x = reshape(x, grouped_shape(shape, geometry));
  x = with_axis_moved(x, 0, x.rank() - 2);
  if (!geometry.channel_last) {
    x = with_axis_moved(with_axis_moved(x, x.rank() - 1, 1), x.rank() - 1, 1);
  }
  return reshape(x, shape);
}

/// [group, batch * positions of `other`, channel * taps]: what each tap meets in `source`, or 0.
Value unfolded(Value source, bool is_image, const Shape& other, const Shape& filter,
               const Convolution& geometry) {
  const Value table = grouped(source, geometry);
  const Shape taps = spatial_dims(filter, false);
  const auto rank = static_cast<int>(taps.size());
  Shape shape = grouped_shape(other, geometry);
  const Dim rows = element_count({shape.begin() + 1, shape.end() - 1});
  shape.back() = table.dim(-1);
  shape.insert(shape.end(), taps.begin(), taps.end());

  Builder& builder = source.builder();
  std::vector<GatherIndex> indices = {0, 1};
  Value meets = integer_constant(builder, DType::boolean, 1);
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t stride = geometry.strides[axis];
    const Value shift = iota(builder, shape, rank + 3 + axis) * geometry.dilations[axis] -
                        size_value(builder, geometry.padding_before[axis]);
    const Value position = iota(builder, shape, 2 + axis);
    const Value index =
        is_image ? position * stride + shift : floor_divide(position - shift, stride);
    const Value extent = size_value(builder, table.dim(2 + axis));
    meets = meets & (index >= 0) & (index < extent);
    if (!is_image) meets = meets & equal(index * stride + shift, position);
    indices.emplace_back(index);
  }
  indices.emplace_back(rank + 2);
  const Value met = cast(select(meets, gather(table, indices, shape), 0), source.dtype());
  return reshape(met, {geometry.groups, rows, table.dim(-1) * element_count(taps)});
}

/// [group, feature of the group, channel of the group, tap]
Value grouped_filter(Value filter, const Convolution& geometry) {
  return reshape(filter, {geometry.groups, floor_div(filter.dim(0), geometry.groups), filter.dim(1),
                          element_count(spatial_dims(filter.shape(), false))});
}

/// A strided filter may be filled up with zeros, and so spread an infinite feature or a NaN to
/// neighbours that it does not meet. A product with such a number is one that may be anything.
Value unless_not_finite(Value features, Value sums) {
  const Value row = reshape(features, {1, element_count(features.shape())});
  const Value largest = reduce(Prim::reduce_max, unary(Prim::abs, row), {1}, true);
  return cast(select(largest < HUGE_VAL, sums, cast(matmul(largest, largest), sums.dtype())),
              sums.dtype());
}

}  // namespace

Value features_from(Value image, Value filter, const Shape& features, const Convolution& geometry) {
  const Value left = unfolded(image, true, features, filter.shape(), geometry);
  const Value right = with_axis_moved(grouped_filter(filter, geometry), 1, 3);
  return ungrouped(matmul(left, reshape(right, {geometry.groups, left.dim(2), right.dim(3)})),
                   features, geometry);
}

Value image_from(Value features, Value filter, const Shape& image, const Convolution& geometry) {
  const Value left = unfolded(features, false, image, filter.shape(), geometry);
  const Value right = with_axis_moved(grouped_filter(filter, geometry), 2, 3);
  const Value sums = matmul(left, reshape(right, {geometry.groups, left.dim(2), right.dim(3)}));
  const bool has_stride = *std::max_element(geometry.strides.begin(), geometry.strides.end()) > 1;
  return ungrouped(has_stride ? unless_not_finite(features, sums) : sums, image, geometry);
}

Value filter_from(Value image, Value features, const Shape& filter, const Convolution& geometry) {
  const Value right = unfolded(image, true, features.shape(), filter, geometry);
  const Value left = grouped(features, geometry);
  const Value rows = reshape(left, {geometry.groups, right.dim(1), left.dim(-1)});
  return reshape(matmul(with_axis_moved(rows, 2, 1), right), filter);
}

}  // namespace graphc::property
