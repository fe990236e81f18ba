// Reductions and scans.

#include <cmath>

#include "ops/host/host_step.h"
#include "ops/math/math_ops.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Computes a reduction that keeps its axes.
using Reduction = std::function<Value(const OpContext&, Value x, const Axes&)>;

Value without_axes(Value x, const Axes& axes) {
  Shape shape = x.shape();
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) shape.erase(shape.begin() + *axis);
  return reshape(x, shape);
}

bool keeps_dims(const OpContext& op) {
  const Attributes& attributes = op.attributes();
  return attributes.flag("keepdim") || attributes.flag("keep_dim") || attributes.flag("keepdims");
}

void add_reduction(OpTable& table, std::string name, const Reduction& reduction) {
  table.add(std::move(name), [reduction](OpContext& op) {
    const Value x = op.tensor(0);
    const bool is_total = op.attributes().flag("reduce_all") || op.attributes().flag("asvector");
    const Axes axes = reduction_axes(x, is_total ? Axes() : op.integers(1, "axis"));
    Value result = reduction(op, x, axes);
    if (!keeps_dims(op)) result = without_axes(result, axes);
    if (result.dtype() == DType::boolean) return op.set_despite_declaration(0, result);
    op.set(result);
  });
}

/// In the dtype that is asked for. Bools and narrow integers are summed as declared, in int64.
Value total(const OpContext& op, Value x, const Axes& axes) {
  const DType for_integers = is_float(op.result_dtype()) ? DType::i64 : op.result_dtype();
  x = cast(x, op.dtype_attribute("dtype", is_float(x.dtype()) ? x.dtype() : for_integers));
  return reduce(x.dtype() == DType::boolean ? Prim::reduce_max : Prim::reduce_sum, x, axes, true);
}

Reduction plain(Prim prim) {
  return
      [prim](const OpContext&, Value x, const Axes& axes) { return reduce(prim, x, axes, true); };
}

Reduction logical(Prim prim) {
  return [prim](const OpContext&, Value x, const Axes& axes) {
    return reduce(prim, cast(x, DType::boolean), axes, true);
  };
}

Value mean(const OpContext& op, Value x, const Axes& axes) {
  if (is_float(x.dtype()) || is_float(op.result_dtype())) return mean_of(x, axes);
  return sum_of(cast(x, DType::i64), axes) / size_value(x.builder(), reduced_count(x, axes));
}

Value corrected_variance(const OpContext& op, Value x, const Axes& axes) {
  const Value centered = to_float(x) - mean_of(x, axes);
  const Value count = cast(size_value(x.builder(), reduced_count(x, axes)), centered.dtype());
  const double correction = op.attributes().real("correction", 1);
  return sum_of(centered * centered, axes) / maximum(count - correction, 0);
}

void lower_extreme_index(OpContext& op, Prim prim) {
  const Value input = op.tensor(0);
  const bool is_flat = op.attributes().flag("flatten") || input.rank() == 0;
  Value x = is_flat ? flatten(input) : input;
  // Unlike max and min, these pass over a NaN.
  if (is_float(x.dtype()))
    x = select(is_nan(x), prim == Prim::reduce_max ? -infinity : infinity, x);
  const int axis = is_flat ? 0 : normalize_axis(op.integer(1, "axis", -1), x.rank());
  op.builder().require_at_least(x.dim(axis), 1);
  const Value index = first_index_of(x, reduce(prim, x, {axis}, true), axis);
  if (!keeps_dims(op)) return op.set(without_axes(index, {axis}));
  op.set(is_flat ? reshape(index, Shape(input.rank(), 1)) : index);
}

/// Moves each element one place up, and puts `first` in front.
Value shifted_along(Value x, int axis, int first) {
  std::vector<Dim> before(x.rank(), 0);
  before[axis] = 1;
  return slice(pad(x, before, std::vector<Dim>(x.rank(), 0), first), axis, 0, x.dim(axis));
}

void lower_cumulative(OpContext& op, Prim prim, std::string_view axis_name) {
  const Attributes& attributes = op.attributes();
  const Value input = op.tensor(0);
  if (input.dtype() == DType::boolean) unsupported("it accumulates bools");
  const bool is_flat = attributes.flag("flatten");
  Value x = is_flat || input.rank() == 0 ? flatten(input) : input;
  const int axis = normalize_axis(op.integer(1, axis_name, -1), x.rank());
  if (attributes.flag("reverse")) x = reverse_axis(x, axis);
  if (attributes.flag("exclusive")) x = shifted_along(x, axis, prim == Prim::scan_prod ? 1 : 0);
  x = scan(prim, x, axis);
  if (attributes.flag("reverse")) x = reverse_axis(x, axis);
  op.set(is_flat ? x : reshape(x, input.shape()));
}

/// Of equal extremes, and of NaNs, the index is the latest.
void lower_running_extreme(OpContext& op, Prim prim) {
  const Value input = op.tensor(0);
  const Value x = input.rank() == 0 ? flatten(input) : input;
  const int64_t axis = op.attributes().integer("axis", -1);
  const Value extremes = scan(prim, x, axis);
  const Value is_extreme = equal(x, extremes) | is_nan(x);
  const Value positions = select(is_extreme, iota(op.builder(), x.shape(), axis), 0);
  op.set(0, reshape(extremes, input.shape()));
  op.set(1, reshape(scan(Prim::scan_max, positions, axis), input.shape()));
}

void lower_logcumsumexp(OpContext& op) {
  const Value x = op.attributes().flag("flatten") ? flatten(op.tensor(0)) : op.tensor(0);
  if (!is_float(x.dtype())) unsupported("it accumulates integers");
  keep_for_host(op, {x}, {type_of(x)});
}

void lower_dist(OpContext& op) {
  const Value difference = op.tensor(0) - op.tensor(1);
  const Axes all = axis_range(0, difference.rank());
  op.set(as_scalar(p_norm(difference, op.attributes().real("p", 2), all)));
}

void lower_accuracy(OpContext& op) {
  const Value indices = op.tensor(1);
  const Value labels = reshape(cast(op.tensor(2), indices.dtype()), {indices.dim(0), 1});
  const Value hits = reduce(Prim::reduce_max, equal(indices, labels), {1}, false);
  const Value correct = sum_of_all(cast(hits, DType::i32));
  const Value total = size_value(op.builder(), indices.dim(0));
  op.set(0, cast(correct, DType::f32) / cast(maximum(total, 1), DType::f32));
  op.set_despite_declaration(1, correct);
  op.set_despite_declaration(2, cast(total, DType::i32));
}

}  // namespace

Value p_norm(Value x, double order, const Axes& axes) {
  x = to_float(x);
  if (order == 0) return sum_of(cast(not_equal(x, 0), x.dtype()), axes);
  if (std::isinf(order)) {
    return reduce(order > 0 ? Prim::reduce_max : Prim::reduce_min, abs(x), axes, true);
  }
  return power(sum_of(power(order == 2 ? x : abs(x), order), axes), 1 / order);
}

void add_reduction_ops(OpTable& table) {
  using Op = const OpContext&;
  add_reduction(table, "sum", total);
  add_reduction(table, "nansum", [](Op op, Value x, const Axes& axes) {
    return total(op, select(is_nan(x), 0, x), axes);
  });
  add_reduction(table, "prod", plain(Prim::reduce_prod));
  for (const char* name : {"max", "amax"}) add_reduction(table, name, plain(Prim::reduce_max));
  for (const char* name : {"min", "amin"}) add_reduction(table, name, plain(Prim::reduce_min));
  add_reduction(table, "any", logical(Prim::reduce_max));
  add_reduction(table, "all", logical(Prim::reduce_min));
  add_reduction(table, "mean", mean);
  add_reduction(table, "mean_all", mean);
  add_reduction(table, "var", corrected_variance);
  add_reduction(table, "std", [](Op op, Value x, const Axes& axes) {
    return sqrt(corrected_variance(op, x, axes));
  });
  add_reduction(table, "variance",
                [](Op, Value x, const Axes& axes) { return moments_of(x, axes).variance; });
  add_reduction(table, "logsumexp",
                [](Op, Value x, const Axes& axes) { return log_sum_exp(x, axes); });
  add_reduction(table, "p_norm", [](Op op, Value x, const Axes& axes) {
    return p_norm(x, op.attributes().real("porder", 2), axes);
  });
  add_reduction(table, "frobenius_norm",
                [](Op, Value x, const Axes& axes) { return p_norm(x, 2, axes); });
  add_reduction(table, "l1_norm", [](Op, Value x, const Axes& axes) { return p_norm(x, 1, axes); });
  table.add("squared_l2_norm",
            [](OpContext& op) { op.set(reshape(sum_of_all(square(op.tensor(0))), {1})); });
  table.add("reduce_as", [](OpContext& op) {
    op.set(sum_to_shape(cast(op.tensor(0), op.result_dtype()), op.tensor(1).shape()));
  });
  table.add("dist", lower_dist);
  table.add("accuracy", lower_accuracy);

  table.add("argmax", [](OpContext& op) { lower_extreme_index(op, Prim::reduce_max); });
  table.add("argmin", [](OpContext& op) { lower_extreme_index(op, Prim::reduce_min); });
  table.add("cumsum", [](OpContext& op) { lower_cumulative(op, Prim::scan_sum, "axis"); });
  table.add("cumprod", [](OpContext& op) { lower_cumulative(op, Prim::scan_prod, "dim"); });
  table.add("logcumsumexp", OpClass::host, lower_logcumsumexp);
  table.add("cummax", [](OpContext& op) { lower_running_extreme(op, Prim::scan_max); });
  table.add("cummin", [](OpContext& op) { lower_running_extreme(op, Prim::scan_min); });
}

}  // namespace graphc
