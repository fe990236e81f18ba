#include <cmath>

#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

namespace graphc::training {
namespace {

/// A forward reduction, as its gradient op sees it.
struct Reduced {
  Value x;
  Axes axes;

  /// A tensor shaped like the reduction's result, lined up with `x` whether or not dims were kept.
  Value lined_up(Value result) const { return widen(reshape(result, collapsed(x.shape(), axes))); }
  Value spread(Value result) const { return broadcast_to(lined_up(result), x.shape()); }
};

/// The axes are the last operand, or else an attribute.
Reduced reduced_by(const OpContext& op, size_t axis_operand) {
  const Value x = op.tensor(0);
  const bool all = op.attributes().flag("reduce_all");
  return {x, reduction_axes(x, all ? Axes{} : op.integers(axis_operand, "axis"))};
}

Value mean_gradient(const Reduced& mean, Value dy) {
  const Value count = count_like(dy, reduced_count(mean.x, mean.axes));
  return mean.spread(dy / count);
}

/// Elements that tie for the extreme share its gradient evenly.
Value shared_among(Value winners, const Axes& axes, Value dy) {
  return only_where(winners, dy / sum_of(cast(winners, dy.dtype()), axes));
}

void extreme_grad(OpContext& op) {
  const Reduced extreme = reduced_by(op, 3);
  const Value winners = equal(extreme.x, extreme.lined_up(op.tensor(1)));
  const Value dy = extreme.lined_up(op.tensor(2));
  // `max` and `min` used to give all of it to each.
  const bool shares = op.name().starts_with('a') || !op.saved_before({3, 1});
  op.set(shares ? shared_among(winners, extreme.axes, dy) : only_where(winners, dy));
}

/// Paddle divides the product by each factor, so a factor of 0 gives NaN.
void prod_grad(OpContext& op) {
  const Reduced product = reduced_by(op, 3);
  op.set(product.lined_up(op.tensor(2) * op.tensor(1)) / product.x);
}

void logsumexp_grad(OpContext& op) {
  const Reduced total = reduced_by(op, 3);
  op.set(total.lined_up(op.tensor(2)) * exp(total.x - total.lined_up(op.tensor(1))));
}

Value p_norm_gradient(const Reduced& norm, Value result, Value dy, double order) {
  const Value x = widen(norm.x);
  if (order == 0) return filled_like(x, 0);
  if (std::isinf(order)) return sign(x) * shared_among(equal(abs(x), result), norm.axes, dy);
  const Value slope = order == 2 ? x / result : sign(x) * power(abs(x) / result, order - 1);
  return select(equal(x, 0), 0, dy * slope);
}

void p_norm_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Attributes& attributes = op.attributes();
  const Axes axes = attributes.flag("asvector") ? Axes{} : Axes{attributes.integer("axis", -1)};
  const Reduced norm{x, reduction_axes(x, axes)};
  op.set(p_norm_gradient(norm, norm.lined_up(op.tensor(1)), norm.lined_up(op.tensor(2)),
                         attributes.real("porder", 2)));
}

void frobenius_norm_grad(OpContext& op) {
  const Reduced norm = reduced_by(op, 3);
  op.set(p_norm_gradient(norm, norm.lined_up(op.tensor(1)), norm.lined_up(op.tensor(2)), 2));
}

void dist_grad(OpContext& op) {
  const Value difference = op.tensor(0) - op.tensor(1);
  const Reduced norm{difference, reduction_axes(difference, {})};
  const Value gradient = p_norm_gradient(norm, norm.lined_up(op.tensor(2)),
                                         norm.lined_up(op.tensor(3)), op.attributes().real("p", 2));
  set_if_wanted(op, 0, [&] { return sum_to_shape(gradient, op.tensor(0).shape()); });
  set_if_wanted(op, 1, [&] { return sum_to_shape(-gradient, op.tensor(1).shape()); });
}

/// The forward op divided `x` by its length along one axis, and kept that length.
void norm_grad(OpContext& op) {
  const Reduced norm{op.tensor(0), reduction_axes(op.tensor(0), {op.attributes().integer("axis")})};
  const Value length = norm.lined_up(op.tensor(1));
  const Value dy = op.tensor(2);
  op.set((dy - norm.x * sum_of(norm.x * dy, norm.axes) / square(length)) / length);
}

Value sum_from_end(Value x, int64_t axis) {
  return reverse_axis(scan(Prim::scan_sum, reverse_axis(x, axis), axis), axis);
}

/// Dividing the products by a factor fails at a zero. Factors after the first zero have no effect,
/// and that zero's gradient is found with 1 in its place.
void cumprod_grad(OpContext& op) {
  const Attributes& attributes = op.attributes();
  if (attributes.flag("exclusive") || attributes.flag("reverse")) {
    unsupported("an exclusive or reversed product");
  }
  const int64_t axis = attributes.integer("dim");
  const Value x = widen(op.tensor(0));
  const Value is_zero = equal(x, 0);
  const Value zeros_so_far = scan(Prim::scan_sum, cast(is_zero, DType::i32), axis);
  const Value is_first_zero = is_zero & equal(zeros_so_far, 1);
  const Value without_it = scan(Prim::scan_prod, select(is_first_zero, 1, x), axis);
  const Value before_zeros = sum_from_end(op.tensor(2) * op.tensor(1), axis) / x;
  op.set(select(is_first_zero, sum_from_end(op.tensor(2) * without_it, axis),
                only_where(equal(zeros_so_far, 0), before_zeros)));
}

/// The same scan, in the other direction.
void cumsum_grad(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const bool flat = attributes.flag("flatten") || op.tensor(1).rank() == 0;
  const int64_t axis = flat ? 0 : op.integer(2, "axis", -1);
  const auto directed = [&](Value x) {
    return attributes.flag("reverse") ? x : reverse_axis(x, axis);
  };

  Value terms = directed(flat ? flatten(op.tensor(1)) : op.tensor(1));
  if (attributes.flag("exclusive")) {
    std::vector<Dim> before(terms.rank());
    before[normalize_axis(axis, terms.rank())] = 1;
    terms = slice(pad(terms, before, std::vector<Dim>(terms.rank()), 0), axis, 0, terms.dim(axis));
  }
  op.set(reshape(directed(scan(Prim::scan_sum, terms, axis)), op.tensor(0).shape()));
}

Axes softmax_axes(const OpContext& op) {
  return reduction_axes(op.tensor(0), {op.attributes().integer("axis", -1)});
}

void softmax_grad(OpContext& op) {
  const Value y = op.tensor(0);
  const Value dy = op.tensor(1);
  op.set(y * (dy - sum_of(dy * y, softmax_axes(op))));
}

void log_softmax_grad(OpContext& op) {
  const Value dy = op.tensor(1);
  op.set(dy - exp(op.tensor(0)) * sum_of(dy, softmax_axes(op)));
}

}  // namespace

void add_reduction_gradients(OpTable& table) {
  table.add("sum_grad", [](OpContext& op) { op.set(reduced_by(op, 2).spread(op.tensor(1))); });
  table.add("mean_grad",
            [](OpContext& op) { op.set(mean_gradient(reduced_by(op, 2), op.tensor(1))); });
  table.add("mean_all_grad", [](OpContext& op) {
    op.set(mean_gradient({op.tensor(0), reduction_axes(op.tensor(0), {})}, op.tensor(1)));
  });
  for (const char* name : {"max_grad", "min_grad", "amax_grad", "amin_grad"}) {
    table.add(name, extreme_grad);
  }
  table.add("prod_grad", prod_grad);
  table.add("logsumexp_grad", logsumexp_grad);
  table.add("p_norm_grad", p_norm_grad);
  table.add("frobenius_norm_grad", frobenius_norm_grad);
  table.add("squared_l2_norm_grad",
            [](OpContext& op) { op.set(2 * op.tensor(0) * as_scalar(op.tensor(1))); });
  table.add("cumsum_grad", cumsum_grad);
  table.add("cumprod_grad", cumprod_grad);
  table.add("dist_grad", dist_grad);
  table.add("norm_grad", norm_grad);
  table.add("softmax_grad", softmax_grad);
  table.add("gumbel_softmax_grad", softmax_grad);
  table.add("log_softmax_grad", log_softmax_grad);
}

}  // namespace graphc::training
