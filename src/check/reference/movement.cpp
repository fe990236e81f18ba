#include <algorithm>

#include "check/reference/primitives.h"
#include "support/error.h"

namespace graphc::reference {
namespace {

using Dims = std::vector<int64_t>;

Array reshape(const Array& operand, const Dims& shape) {
  Array result = operand.is_dense() ? operand : operand.dense_copy();
  result.dims = shape;
  result.strides = Array::layout_of(shape).strides;
  return result;
}

Array broadcast(Array array, const Dims& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (array.dims[axis] != shape[axis]) array.strides[axis] = 0;
  }
  array.dims = shape;
  return array;
}

Array slice(Array array, const Dims& shape, const Dims& starts, const Dims& steps) {
  array.dims = shape;
  if (array.count() == 0) return array;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    array.offset += starts[axis] * array.strides[axis];
    if (shape[axis] > 1) array.strides[axis] *= steps[axis];
  }
  return array;
}

Array insert(const Array& background, const Array& patch, const Dims& starts, const Dims& steps) {
  Array result = background.dense_copy();
  copy_elements(patch, slice(result, patch.dims, starts, steps));
  return result;
}

Array concat(const std::vector<Array>& parts, const Dims& shape, int64_t axis) {
  Array result = Array::allocate(parts[0].dtype, shape);
  Array place = result;
  for (const Array& part : parts) {
    place.dims = part.dims;
    copy_elements(part, place);
    place.offset += part.dims[axis] * result.strides[axis];
  }
  return result;
}

Array window(Array array, const Dims& shape, const Dims& ints) {
  const int64_t stride = array.strides[ints[0]];
  array.strides[ints[0]] = stride * ints[1];
  array.strides.push_back(stride * ints[2]);
  array.dims = shape;
  return array;
}

Array gather(const std::vector<Array>& operands, const Dims& shape, const Dims& sources) {
  struct IndexedAxis {
    Cursor indices;
    int64_t last;
    int64_t stride;
  };
  const Array& table = operands[0];
  // The table as the result sees it when every index operand is 0.
  Array at_origin{table.dtype, shape, Dims(shape.size(), 0), table.offset, table.cells};
  std::vector<IndexedAxis> indexed;
  for (size_t axis = 0; axis < sources.size(); ++axis) {
    if (sources[axis] >= 0) {
      at_origin.strides[sources[axis]] += table.strides[axis];
    } else {
      indexed.push_back(
          {Cursor(operands[indexed.size() + 1]), table.dims[axis] - 1, table.strides[axis]});
    }
  }

  Array result = Array::allocate(table.dtype, shape);
  Cursor origin(at_origin);
  for (int64_t i = 0, count = result.count(); i < count; ++i) {
    const Cell* cell = &origin.next();
    for (IndexedAxis& axis : indexed) {
      cell += std::clamp<int64_t>(axis.indices.next().integer, 0, axis.last) * axis.stride;
    }
    result.cells[i] = *cell;
  }
  return result;
}

}  // namespace

Array move_elements(const SizedNode& sized, const std::vector<Array>& operands) {
  const Node& node = *sized.node;
  switch (node.prim) {
    case Prim::reshape: return reshape(operands[0], sized.shape);
    case Prim::broadcast: return broadcast(operands[0], sized.shape);
    case Prim::transpose: return operands[0].transposed(node.ints);
    case Prim::slice: return slice(operands[0], sized.shape, sized.dims, node.ints);
    case Prim::insert: return insert(operands[0], operands[1], sized.dims, node.ints);
    case Prim::concat: return concat(operands, sized.shape, node.ints[0]);
    case Prim::window: return window(operands[0], sized.shape, node.ints);
    case Prim::gather: return gather(operands, sized.shape, node.ints);
    default: throw InternalError("{} is not a movement", prim_name(node.prim));
  }
}

}  // namespace graphc::reference
