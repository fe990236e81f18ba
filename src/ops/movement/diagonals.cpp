#include <algorithm>

#include "graph/indexing.h"
#include "ops/movement/axes.h"
#include "ops/movement/families.h"

namespace graphc::movement {
namespace {

/// Which diagonal each element of a matrix is on: 0 for the main one, and more above it.
Value diagonal_numbers(Builder& builder, const Dim& rows, const Dim& columns) {
  return positions(builder, columns, 1, 2) - positions(builder, rows, 0, 2);
}

void lower_triangle(OpContext& op, bool lower) {
  const Value x = op.tensor(0);
  const Value number = diagonal_numbers(op.builder(), x.dim(-2), x.dim(-1));
  const int64_t edge = op.attributes().integer("diagonal", 0);
  op.set(select(lower ? number <= edge : number >= edge, x, 0));
}

/// The rows and then the columns of a triangle's elements, row by row.
void lower_triangle_indices(OpContext& op, bool lower) {
  constexpr int64_t longest_side = 32768;
  const int64_t rows = op.attributes().integer(lower ? "rows" : "row");
  const int64_t columns = op.attributes().integer(lower ? "cols" : "col");
  if (rows < 0 || columns < 0) throw InputError("a matrix cannot be {} by {}", rows, columns);
  if (std::max(rows, columns) > longest_side) unsupported("the matrix is too large");
  const int64_t offset = std::clamp(op.attributes().integer("offset", 0), -rows, columns);
  // Each row is cut at this column. The lower triangle lies before it.
  const int64_t shift = offset + (lower ? 1 : 0);
  int64_t count = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t cut = std::clamp<int64_t>(row + shift, 0, columns);
    count += lower ? cut : columns - cut;
  }
  Builder& builder = op.builder();
  if (count == 0) return op.set(integer_constant(builder, DType::i64, 0, {2, 0}));

  const Value cuts = minimum(maximum(iota(builder, {1, rows}, 1) + shift, 0), columns);
  const Value ends = scan(Prim::scan_sum, lower ? cuts : columns - cuts, 1);
  const Value number = iota(builder, {1, count}, 1);
  const Value row = cast(count_less(ends, number + 1), DType::i64);
  const Value from_end = gather(ends, {0, row}, row.shape()) - number;
  const Value column = lower ? gather(cuts, {0, row}, row.shape()) - from_end : columns - from_end;
  op.set(concat({row, column}, 0));
}

/// Drops the two axes and puts the diagonal last.
Value diagonal(Value x, int64_t offset, int64_t axis1, int64_t axis2) {
  const int row_axis = normalize_axis(axis1, x.rank());
  const int column_axis = normalize_axis(axis2, x.rank());
  if (row_axis == column_axis) throw InputError("a diagonal needs two different axes");
  const Dim first_row = max(-Dim(offset), 0);
  const Dim first_column = max(offset, 0);
  const Dim length = max(min(x.dim(row_axis) - first_row, x.dim(column_axis) - first_column), 0);
  const Value step = positions(x.builder(), length, 0, 1);

  Shape shape;
  std::vector<GatherIndex> sources;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis == row_axis || axis == column_axis) {
      sources.emplace_back(step + (axis == row_axis ? first_row : first_column).constant());
    } else {
      sources.emplace_back(static_cast<int>(shape.size()));
      shape.push_back(x.dim(axis));
    }
  }
  shape.push_back(length);
  return gather(x, sources, shape);
}

/// Turns the last axis into a diagonal of the last two.
Value embed_diagonal(Value x, int64_t offset, double fill) {
  const Dim margin = max(offset, -Dim(offset));
  const Dim side = x.dim(-1) + margin;
  const Value by_column =
      offset > 0 ? pad_axis(x, -1, margin, 0, 0) : pad_axis(x, -1, 0, margin, 0);
  return select(equal(diagonal_numbers(x.builder(), side, side), offset),
                insert_axis(by_column, -2), fill);
}

Value diagonal_of_attributes(const OpContext& op) {
  const Attributes& attributes = op.attributes();
  return diagonal(op.tensor(0), attributes.integer("offset", 0), attributes.integer("axis1", 0),
                  attributes.integer("axis2", 1));
}

void lower_diag(OpContext& op) {
  const Value x = op.tensor(0);
  if (x.rank() > 1) return op.set(diagonal_of_attributes(op));
  op.set(embed_diagonal(with_leading_axes(x, 1), op.attributes().integer("offset", 0),
                        op.attributes().real("padding_value", 0)));
}

void lower_diag_embed(OpContext& op) {
  const Value matrices = embed_diagonal(op.tensor(0), op.attributes().integer("offset", 0), 0);
  const int rank = matrices.rank();
  const int row_axis = normalize_axis(op.attributes().integer("dim1", -2), rank);
  const int column_axis = normalize_axis(op.attributes().integer("dim2", -1), rank);
  if (row_axis == column_axis) throw InputError("a diagonal needs two different axes");
  std::vector<int64_t> order;
  for (int axis = 0, batch_axis = 0; axis < rank; ++axis) {
    order.push_back(axis == row_axis ? rank - 2 : axis == column_axis ? rank - 1 : batch_axis++);
  }
  op.set(transpose(matrices, order));
}

/// Paddle steps through the flat tensor. With `wrap`, a tall matrix gets a diagonal again and
/// again.
void lower_fill_diagonal(OpContext& op) {
  Builder& builder = op.builder();
  const Value x = op.tensor(0);
  if (x.rank() != 2) unsupported("the input is not a matrix");
  const Value columns = size_value(builder, x.dim(1));
  Value row = positions(builder, x.dim(0), 0, 2);
  if (op.attributes().flag("wrap")) row = binary(Prim::rem, row, columns + 1);
  const Value offset = positions(builder, x.dim(1), 1, 2) - row;
  const Value is_filled = equal(offset, op.attributes().integer("offset", 0)) & (row < columns);
  op.set(select(is_filled, op.attributes().real("value", 0), x));
}

void lower_trace(OpContext& op) {
  op.set(reduce(Prim::reduce_sum, diagonal_of_attributes(op), {-1}, false));
}

}  // namespace

void add_diagonal_ops(OpTable& table) {
  table.add("tril", [](OpContext& op) { lower_triangle(op, true); });
  table.add("triu", [](OpContext& op) { lower_triangle(op, false); });
  table.add("tril_indices", [](OpContext& op) { lower_triangle_indices(op, true); });
  table.add("triu_indices", [](OpContext& op) { lower_triangle_indices(op, false); });
  table.add("diag", lower_diag);
  table.add("diag_embed", lower_diag_embed);
  table.add("diagonal", [](OpContext& op) { op.set(diagonal_of_attributes(op)); });
  table.add("fill_diagonal", lower_fill_diagonal);
  table.add("trace", lower_trace);
}

}  // namespace graphc::movement
