// Matrix products, which a library computes, and the small products that kernels do.

#include <algorithm>

#include "ops/host/host_step.h"
#include "ops/math/math_ops.h"
#include "support/error.h"

namespace graphc {
namespace {

Value transposed_if(bool wanted, Value x) { return wanted && x.rank() > 1 ? swap_last_axes(x) : x; }

Value times(Value x, double factor) { return factor == 1 ? x : x * factor; }

void lower_matmul(OpContext& op) {
  const Attributes& attributes = op.attributes();
  Value x = transposed_if(attributes.flag("transpose_x"), op.tensor(0));
  Value y = transposed_if(attributes.flag("transpose_y"), op.tensor(1));
  if (!is_float(x.dtype())) {
    x = cast(x, op.result_dtype());
    y = cast(y, op.result_dtype());
  }
  // Paddle declares the batch dims of the operand of higher rank, without broadcasting them.
  if (x.rank() != y.rank() && std::min(x.rank(), y.rank()) > 2) op.doubt_declared_shapes();
  // An outer product sums nothing. As elementwise work it needs no launch, and --precision leaves
  // it alone, which matters where it gives the angles of a rotary embedding.
  const bool is_outer = std::min(x.rank(), y.rank()) >= 2 && x.dim(-1) == 1 && y.dim(-2) == 1 &&
                        is_float(x.dtype()) && x.dtype() == y.dtype() && !op.is_filtered_out();
  const Value product = is_outer ? cast(x * y, x.dtype()) : matrix_product(x, y);
  op.set(times(product, attributes.real("alpha", 1)));
}

/// The dims before an axis, and those from it on.
std::pair<Shape, Shape> split_shape(Value x, int64_t axis) {
  const Shape shape = x.shape();
  if (axis < 0 || axis > x.rank()) {
    throw InputError("{} cannot be flattened at axis {}", to_string(shape), axis);
  }
  return {{shape.begin(), shape.begin() + axis}, {shape.begin() + axis, shape.end()}};
}

/// Flattens each operand to a matrix at the given axis, and restores the outer dims afterwards.
Value flattened_product(Value x, int64_t x_axis, Value y, int64_t y_axis) {
  auto [shape, x_inner] = split_shape(x, x_axis);
  const auto [y_inner, columns] = split_shape(y, y_axis);
  const Value left = reshape(x, {element_count(shape), element_count(x_inner)});
  const Value right = reshape(y, {element_count(y_inner), element_count(columns)});
  shape.insert(shape.end(), columns.begin(), columns.end());
  return reshape(matrix_product(left, right), shape);
}

void lower_fc(OpContext& op) {
  const Attributes& attributes = op.attributes();
  if (attributes.flag("padding_weights")) unsupported("its weights are padded");
  Value y =
      flattened_product(op.tensor(0), attributes.integer("in_num_col_dims", 1), op.tensor(1), 1);
  if (op.has(2)) y = y + flatten(op.tensor(2));
  op.set(named_activation(y, attributes.text("activation_type", "")));
}

void lower_linear(OpContext& op) {
  const Value weight = transposed_if(op.attributes().flag("transpose_weight"), op.tensor(1));
  const Value product = matrix_product(op.tensor(0), weight);
  op.set(op.has(2) ? product + op.tensor(2) : product);
}

void lower_addmm(OpContext& op) {
  const Value product = matrix_product(op.tensor(1), op.tensor(2));
  const Value addend =
      times(broadcast_to(op.tensor(0), product.shape()), op.attributes().real("beta", 1));
  const Value scaled = times(product, op.attributes().real("alpha", 1));
  op.set(op.attributes().real("beta", 1) == 0 ? scaled : scaled + addend);
}

void lower_multi_dot(OpContext& op) {
  const Tensors factors = op.tensors(0);
  if (factors.empty()) throw InputError("it has nothing to multiply");
  Value product = factors[0];
  for (size_t i = 1; i < factors.size(); ++i) product = matrix_product(product, factors[i]);
  op.set(product);
}

/// out[b, o] = x[b, :] . weight[o, :, :] . y[b, :] + bias[o]
void lower_bilinear(OpContext& op) {
  const Value y = op.tensor(1);
  const Value half = matrix_product(op.tensor(0), op.tensor(2));
  const Value result = swap_last_axes(sum_of(half * y, {-1}, false));
  op.set(op.has(3) ? result + op.tensor(3) : result);
}

void lower_dot(OpContext& op) {
  const Value x = op.tensor(0);
  op.set(sum_of(x * reshape(op.tensor(1), x.shape()), reduction_axes(x, {-1}), false));
}

void lower_cross(OpContext& op) {
  constexpr int64_t first_of_length_three = 9;
  const Value x = op.tensor(0);
  const Value y = reshape(op.tensor(1), x.shape());
  int64_t axis = op.attributes().integer("axis", first_of_length_three);
  if (axis == first_of_length_three) {
    const auto is_three = [&](int64_t candidate) {
      const bool is_last = candidate + 1 >= x.rank();
      const std::string subject =
          fmt::format("whether axis {} is the first of length 3", candidate);
      return is_last || op.guess_equal(x.dim(candidate), 3, false, subject);
    };
    axis = 0;
    while (!is_three(axis)) ++axis;
  }
  op.builder().require_equal(x.dim(axis), 3);
  const auto term = [&](int i, int j) {
    const Value left = slice(x, axis, i % 3, 1);
    return left * slice(y, axis, j % 3, 1);
  };
  Tensors components;
  for (int i = 0; i < 3; ++i) {
    const Value positive = term(i + 1, i + 2);
    components.push_back(positive - term(i + 2, i + 1));
  }
  op.set(concat(components, axis));
}

void lower_inverse(OpContext& op) {
  const Value x = op.tensor(0);
  if (x.rank() < 2 || !is_float(x.dtype())) throw InputError("needs matrices of floats");
  op.builder().require_equal(x.dim(-2), x.dim(-1));
  keep_for_host(op, {x}, {type_of(x)});
}

}  // namespace

void add_product_ops(OpTable& table) {
  for (const char* name : {"matmul", "bmm", "mv"}) {
    table.add(name, OpClass::library, lower_matmul);
  }
  table.add("matmul_with_flatten", OpClass::library, [](OpContext& op) {
    op.set(flattened_product(op.tensor(0), op.attributes().integer("x_num_col_dims", 1),
                             op.tensor(1), op.attributes().integer("y_num_col_dims", 1)));
  });
  table.add("fc", OpClass::library, lower_fc);
  table.add("linear_v2", OpClass::library, lower_linear);
  table.add("addmm", OpClass::library, lower_addmm);
  table.add("baddbmm", OpClass::library, lower_addmm);
  table.add("multi_dot", OpClass::library, lower_multi_dot);
  table.add("bilinear", OpClass::library, lower_bilinear);
  table.add("inverse", OpClass::host, lower_inverse);
  table.add("dot", lower_dot);
  table.add("cross", lower_cross);
}

}  // namespace graphc
