#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"
#include "support/error.h"

namespace graphc::training {
namespace {

Shape batch_of(Value matrices) {
  Shape shape = matrices.shape();
  shape.resize(shape.size() - 2);
  return shape;
}

/// All but the last axis as one.
Value as_rows(Value x) {
  Shape leading = x.shape();
  leading.pop_back();
  return reshape(x, {element_count(leading), x.dim(-1)});
}

/// An operand of a product, as the matrices that were multiplied.
struct Factor {
  Value operand;
  bool transposed = false;
  bool is_left = false;

  Value matrices() const {
    if (operand.rank() >= 2) return transposed ? swap_last_axes(operand) : operand;
    return reshape(operand, is_left ? Shape{1, operand.dim(0)} : Shape{operand.dim(0), 1});
  }

  /// The operand's gradient, given that its matrices' is `a` times `b`. For a transposed operand
  /// the product is turned around, so that no kernel has to transpose the result.
  Value gradient(Value a, Value b) const {
    if (transposed && operand.rank() >= 2) {
      return sum_to_shape(matmul(swap_last_axes(b), swap_last_axes(a)), operand.shape());
    }
    return reshape(sum_to_shape(matmul(a, b), matrices().shape()), operand.shape());
  }
};

class Product {
public:
  Product(Value x, bool transpose_x, Value y, bool transpose_y, Value dy)
      : left_{x, transpose_x, true}, right_{y, transpose_y, false}, dy_(with_matrix_axes(dy)) {}

  Value left_gradient() const { return left_.gradient(dy_, swap_last_axes(right_.matrices())); }

  /// A weight that the whole batch shares gets one long product instead of a sum of many.
  Value right_gradient() const {
    const Value left = left_.matrices();
    if (right_.operand.rank() > 2) return right_.gradient(swap_last_axes(left), dy_);
    return right_.gradient(swap_last_axes(as_rows(left)), as_rows(dy_));
  }

private:
  /// Restores the axes that a vector operand left out of the result.
  Value with_matrix_axes(Value dy) const {
    const Value left = left_.matrices();
    const Value right = right_.matrices();
    Shape shape = dy.shape();
    const size_t batch_rank = std::max(batch_of(left).size(), batch_of(right).size());
    if (shape.size() < batch_rank) throw InputError("the gradient lacks the batch's dims");
    shape.resize(batch_rank);
    shape.push_back(left.dim(-2));
    shape.push_back(right.dim(-1));
    return reshape(dy, shape);
  }

  Factor left_;
  Factor right_;
  Value dy_;
};

Value scaled(Value x, double factor) { return factor == 1 ? x : x * factor; }

/// Sets two consecutive results. Legacy products, and `addmm`, have a factor `alpha`.
void set_gradients(OpContext& op, size_t first_result, const Product& product) {
  const double alpha = op.attributes().real("alpha", 1);
  set_if_wanted(op, first_result, [&] { return scaled(product.left_gradient(), alpha); });
  set_if_wanted(op, first_result + 1, [&] { return scaled(product.right_gradient(), alpha); });
}

void matmul_grad(OpContext& op) {
  set_gradients(op, 0,
                {op.tensor(0), op.attributes().flag("transpose_x"), op.tensor(1),
                 op.attributes().flag("transpose_y"), op.tensor(2)});
}

void addmm_grad(OpContext& op) {
  const Value dy = op.tensor(3);
  set_if_wanted(op, 0, [&] {
    return scaled(sum_to_shape(dy, op.tensor(0).shape()), op.attributes().real("beta", 1));
  });
  set_gradients(op, 1, {op.tensor(1), false, op.tensor(2), false, dy});
}

void linear_grad(OpContext& op) {
  const Value dy = op.tensor(3);
  const bool transposed = op.attributes().flag("transpose_weight");
  set_gradients(op, 0, {op.tensor(0), false, op.tensor(1), transposed, dy});
  set_if_wanted(op, 2, [&] { return sum_to_shape(dy, op.tensor(2).shape()); });
}

Value flattened_at(Value x, int64_t any_axis) {
  const Shape shape = x.shape();
  const auto split = shape.begin() + normalize_axis(any_axis, x.rank());
  return reshape(x, {element_count({shape.begin(), split}), element_count({split, shape.end()})});
}

void matmul_with_flatten_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Value y = op.tensor(1);
  const Product product(flattened_at(x, op.attributes().integer("x_num_col_dims", 1)), false,
                        flattened_at(y, op.attributes().integer("y_num_col_dims", 1)), false,
                        op.tensor(2));
  set_if_wanted(op, 0, [&] { return reshape(product.left_gradient(), x.shape()); });
  set_if_wanted(op, 1, [&] { return reshape(product.right_gradient(), y.shape()); });
}

void dot_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Value y = op.tensor(1);
  const Value dy = reshape(op.tensor(2), collapsed(x.shape(), {normalize_axis(-1, x.rank())}));
  op.set(0, dy * reshape(y, x.shape()));
  op.set(1, reshape(dy * x, y.shape()));
}

}  // namespace

void add_product_gradients(OpTable& table) {
  for (const char* name : {"matmul_grad", "bmm_grad", "mv_grad"}) {
    table.add(name, OpClass::library, matmul_grad);
  }
  table.add("addmm_grad", OpClass::library, addmm_grad);
  table.add("baddbmm_grad", OpClass::library, addmm_grad);
  table.add("linear_v2_grad", OpClass::library, linear_grad);
  table.add("matmul_with_flatten_grad", OpClass::library, matmul_with_flatten_grad);
  table.add("dot_grad", dot_grad);
}

}  // namespace graphc::training
