#include <algorithm>

#include "graph/values.h"
#include "support/error.h"

namespace graphc {
namespace {

Shape batch_of(Value matrix) {
  Shape batch = matrix.shape();
  batch.resize(batch.size() - 2);
  return batch;
}

Shape with_matrix(Shape batch, const Dim& rows, const Dim& columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

Value add_matmul(Value a, Value b) {
  Shape shape = with_matrix(batch_of(a), a.dim(-2), b.dim(-1));
  return a.builder().add({Prim::matmul, a.dtype(), std::move(shape), {a.id(), b.id()}});
}

}  // namespace

Value reduce(Prim prim, Value x, const std::vector<int64_t>& axes, bool keep_dims) {
  x = widen(x);
  std::vector<bool> reduced(x.rank());
  for (const int64_t axis : axes) reduced[normalize_axis(axis, x.rank())] = true;

  Node node{prim, x.dtype(), x.shape(), {x.id()}};
  Shape remaining;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis]) {
      remaining.push_back(node.shape[axis]);
    } else if (node.shape[axis] != 1) {
      node.shape[axis] = 1;
      node.ints.push_back(axis);
    }
  }
  const Value result = node.ints.empty() ? x : x.builder().add(std::move(node));
  return keep_dims ? result : reshape(result, std::move(remaining));
}

Value scan(Prim prim, Value x, int64_t axis) {
  x = widen(x);
  const int position = normalize_axis(axis, x.rank());
  if (x.dim(position) == 1) return x;
  return x.builder().add({prim, x.dtype(), x.shape(), {x.id()}, {position}});
}

Value matmul(Value a, Value b) {
  Builder& builder = a.builder();
  if (a.rank() < 2 || b.rank() < 2 ||
      (a.dim(-1) != b.dim(-2) && (a.dim(-1) - b.dim(-2)).is_constant())) {
    throw InputError("cannot multiply the matrices {} and {}", to_string(a.shape()),
                     to_string(b.shape()));
  }
  const Dim rows = a.dim(-2);
  const Dim depth = builder.require_equal(a.dim(-1), b.dim(-2));
  const Dim columns = b.dim(-1);
  const Shape batch = broadcast_shapes(builder, batch_of(a), batch_of(b));
  if (depth == 0) return real_constant(builder, a.dtype(), 0, with_matrix(batch, rows, columns));

  const auto spread = [&](Value matrix, const Dim& own_rows, const Dim& own_columns) {
    const Value fitted = reshape(matrix, with_matrix(batch_of(matrix), own_rows, own_columns));
    return broadcast_to(fitted, with_matrix(batch, own_rows, own_columns));
  };
  const Value left = spread(a, rows, depth);
  return add_matmul(left, spread(b, depth, columns));
}

}  // namespace graphc
