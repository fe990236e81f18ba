#include "kernel/product_axes.h"

#include "kernel/index_map.h"

namespace graphc {

ProductAxes::ProductAxes(const Node& product, const std::vector<Node>& nodes)
    : batches(nodes[product.operands[0]].shape[0]),
      rows(nodes[product.operands[0]].shape[1]),
      depth(nodes[product.operands[0]].shape[2]),
      columns(nodes[product.operands[1]].shape[2]),
      operand_dtype(nodes[product.operands[1]].dtype),
      shape(product.shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) roles.push_back(role_of(product, axis));
}

Dim ProductAxes::result_position(const Index& index) const {
  const std::vector<Dim> strides = contiguous_strides(shape);
  const auto along = [&](ProductRole role, const Dim& at) {
    Shape own_extents;
    std::vector<Dim> own_strides;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (roles[axis] != role) continue;
      own_extents.push_back(shape[axis]);
      own_strides.push_back(strides[axis]);
    }
    return strided_position(at, own_extents, own_strides);
  };
  return along(ProductRole::batch, index.batch) + along(ProductRole::row, index.row) +
         along(ProductRole::column, index.column);
}

ProductAxes::Index ProductAxes::index_at(const Dim& result_position) const {
  const auto along = [&](ProductRole role) {
    std::vector<Dim> strides(shape.size());
    Dim stride = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (roles[axis] != role) continue;
      strides[axis] = stride;
      stride = stride * shape[axis];
    }
    return strided_position(result_position, shape, strides);
  };
  return {along(ProductRole::batch), along(ProductRole::row), along(ProductRole::column)};
}

ProductRole ProductAxes::innermost_role() const {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1) return roles[axis];
  }
  return ProductRole::column;
}

Dim ProductAxes::innermost_extent() const {
  const ProductRole role = innermost_role();
  Dim extent = 1;
  for (size_t axis = shape.size(); axis-- > 0 && (roles[axis] == role || shape[axis] == 1);) {
    extent = extent * shape[axis];
  }
  return extent;
}

}  // namespace graphc
