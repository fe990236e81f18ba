#include "fusion/products/product_maker.h"

#include "kernel/operand_views.h"
#include "kernel/split_cost.h"

namespace graphc {
namespace {

/// Pieces start at whole tiles.
constexpr int64_t piece_granule = 64;

int64_t pieces_for(const Shape& left, const Shape& right, DType dtype, bool has_window,
                   const FusionOptions& options) {
  if (!options.split_reductions || !is_static(left) || !is_static(right)) return 1;
  ProductSize size{left[0].constant(), left[1].constant(), right[2].constant(), left[2].constant(),
                   dtype};
  size.has_window = has_window;
  size.tf32 = dtype == DType::f32 && options.precision == Precision::tf32;
  return split_count(size, options.target);
}

}  // namespace

Dim piece_length(const Dim& depth, int64_t pieces) {
  return exact_quotient(depth, 8 * pieces)
             ? floor_div(depth, pieces)
             : ceil_div(depth, pieces * piece_granule) * piece_granule;
}

NodeId in_pieces(GraphEditor& editor, NodeId x, size_t axis, const Dim& count, const Dim& length) {
  Shape shape = editor.shape(x);
  shape[axis] = length;
  shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), count);
  x = editor.reshape(editor.pad(x, axis, 0, count * length), shape);
  return as_matrices(editor, x, {static_cast<int64_t>(axis), 0}, {axis == 1 ? 2 : 1}, {3});
}

Node product_node(NodeId left, NodeId right, DType dtype, const std::vector<ResultAxis>& result,
                  int64_t flags) {
  Node product{.prim = Prim::product, .dtype = dtype, .operands = {left, right}, .bits = flags};
  for (const ResultAxis& axis : result) {
    if (axis.extent == 1) continue;
    product.shape.push_back(axis.extent);
    product.ints.push_back(static_cast<int64_t>(axis.role));
  }
  return product;
}

NodeId as_matrices(GraphEditor& editor, NodeId x, const std::vector<int64_t>& batch,
                   const std::vector<int64_t>& rows, const std::vector<int64_t>& columns) {
  const Shape from = editor.shape(x);
  std::vector<int64_t> permutation;
  Shape joined;
  for (const auto* axes : {&batch, &rows, &columns}) {
    Dim extent = 1;
    for (const int64_t axis : *axes) extent = extent * from[axis];
    joined.push_back(extent);
    permutation.insert(permutation.end(), axes->begin(), axes->end());
  }
  return editor.reshape(editor.transpose(x, permutation), joined);
}

NodeId add_product(GraphEditor& editor, NodeId left, NodeId right, std::vector<ResultAxis> result,
                   int64_t flags, const FusionOptions& options) {
  const DType dtype = editor.dtype(left);
  const int64_t pieces = pieces_for(editor.shape(left), editor.shape(right), dtype,
                                    is_seen_through_window(left, editor.nodes()), options);
  if (pieces > 1) {
    const Dim length = piece_length(editor.shape(left)[2], pieces);
    left = in_pieces(editor, left, 2, pieces, length);
    right = in_pieces(editor, right, 1, pieces, length);
    result.insert(result.begin(), {pieces, ProductRole::batch});
    flags |= static_cast<int64_t>(ProductFlag::partial);
  }
  Node product =
      product_node(left, right, is_narrow_float(dtype) ? DType::f32 : dtype, result, flags);
  NodeId sums = editor.add(product);
  if (pieces > 1) {
    product.shape[0] = 1;
    sums = editor.add({Prim::reduce_sum, product.dtype, product.shape, {sums}, {0}});
  }
  return editor.cast(sums, dtype);
}

}  // namespace graphc
