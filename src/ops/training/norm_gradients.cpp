#include "ops/math/math_ops.h"
#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"
#include "support/error.h"

namespace graphc::training {
namespace {

/// y = (x - mean) * inverse_deviation * scale + bias, on a view of `x` in which the statistics and
/// the scale each leave out whole axes.
struct Norm {
  Shape view;
  Axes statistic_axes;  ///< What the mean and variance were taken over.
  Axes shared_axes;     ///< What one scale and one bias are repeated over.
  Value mean;           ///< Empty for an RMS norm.
  Value inverse_deviation;
  bool uses_batch_statistics = true;
};

Axes axes_except(int rank, const Axes& left_out) {
  Axes axes = axis_range(0, rank);
  for (const int64_t axis : left_out) std::erase(axes, axis);
  return axes;
}

Value inverse_deviation_of(Value variance, const OpContext& op) {
  return rsqrt(variance + op.attributes().real("epsilon", 1e-5));
}

bool is_channels_last(const OpContext& op) {
  return op.attributes().text("data_format", "NCHW").back() == 'C';
}

/// Every norm's gradient op starts with the operands x, scale and bias, ends with dy, and has one
/// result for each of the three.
void set_gradients(OpContext& op, const Norm& norm) {
  const Value x = widen(reshape(op.tensor(0), norm.view));
  const Value dy = cast(reshape(op.tensor(op.operand_count() - 1), norm.view), x.dtype());
  const auto repeated_over = [&](const Axes& axes, Value value) {
    return cast(reshape(value, collapsed(norm.view, axes)), x.dtype());
  };
  const Value inverse_deviation = repeated_over(norm.statistic_axes, norm.inverse_deviation);
  const Value centered = norm.mean ? x - repeated_over(norm.statistic_axes, norm.mean) : x;
  const Value normalized = centered * inverse_deviation;

  set_if_wanted(op, 0, [&] {
    const Value scale = op.has(1) ? repeated_over(norm.shared_axes, op.tensor(1)) : Value();
    // Where the scale is the same over a statistic's elements it can be applied last, and the
    // sums below are then those that the scale's and the bias's gradients need too.
    const bool scale_last = scale && norm.shared_axes == norm.statistic_axes;
    const Value upstream = scale && !scale_last ? dy * scale : dy;
    Value dx = upstream;
    if (norm.uses_batch_statistics) {
      if (norm.mean) dx = dx - mean_of(upstream, norm.statistic_axes);
      dx = dx - normalized * mean_of(upstream * normalized, norm.statistic_axes);
    }
    const Value factor = scale_last ? inverse_deviation * scale : inverse_deviation;
    return reshape(dx * factor, op.tensor(0).shape());
  });

  const auto summed_for = [&](size_t parameter, Value terms) {
    const Value total = sum_of(terms, norm.shared_axes);
    return op.has(parameter) ? reshape(total, op.tensor(parameter).shape()) : flatten(total);
  };
  set_if_wanted(op, 1, [&] { return summed_for(1, dy * normalized); });
  set_if_wanted(op, 2, [&] { return summed_for(2, dy); });
}

void layer_norm_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const int first = normalize_axis(op.attributes().integer("begin_norm_axis", 1), x.rank());
  set_gradients(op, {.view = x.shape(),
                     .statistic_axes = axis_range(first, x.rank()),
                     .shared_axes = axis_range(0, first),
                     .mean = op.tensor(3),
                     .inverse_deviation = inverse_deviation_of(op.tensor(4), op)});
}

void rms_norm_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const int64_t count = std::ssize(op.attributes().integers("normalized_shape", {1}));
  const int first = normalize_axis(-count, x.rank());
  set_gradients(op, {.view = x.shape(),
                     .statistic_axes = axis_range(first, x.rank()),
                     .shared_axes = axis_range(0, first),
                     .mean = {},
                     .inverse_deviation = op.tensor(2)});
}

/// The channel axis is viewed as two: the group, and the channel within it.
void group_norm_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const int64_t groups = op.attributes().integer("groups");
  if (groups < 1 || x.rank() < 2) throw InputError("needs a batch, channels and a group or more");
  const int group_axis = is_channels_last(op) ? x.rank() - 1 : 1;
  Shape view = x.shape();
  view[group_axis] = floor_div(view[group_axis], groups);
  view.insert(view.begin() + group_axis, groups);
  set_gradients(op, {.view = view,
                     .statistic_axes = axes_except(x.rank() + 1, {0, group_axis}),
                     .shared_axes = axes_except(x.rank() + 1, {group_axis, group_axis + 1}),
                     .mean = op.tensor(4),
                     .inverse_deviation = inverse_deviation_of(op.tensor(5), op)});
}

// Instance norm and batch norm save the inverse deviation under the name of the variance.

void instance_norm_grad(OpContext& op) {
  const Value x = op.tensor(0);
  set_gradients(op, {.view = x.shape(),
                     .statistic_axes = axes_except(x.rank(), {0, 1}),
                     .shared_axes = axes_except(x.rank(), {1}),
                     .mean = op.tensor(3),
                     .inverse_deviation = op.tensor(4)});
}

void batch_norm_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const bool frozen = op.attributes().flag("use_global_stats") || op.attributes().flag("is_test");
  const Axes axes = axes_except(x.rank(), {is_channels_last(op) ? x.rank() - 1 : 1});
  if (!frozen && is_lone_sample(op, reduced_count(x, axes))) {
    op.set(op.tensor(op.operand_count() - 1));
    for (const size_t parameter : {1, 2}) {
      set_if_wanted(op, parameter, [&] { return filled_like(op.tensor(5), 0); });
    }
    return;
  }
  set_gradients(
      op, {.view = x.shape(),
           .statistic_axes = axes,
           .shared_axes = axes,
           .mean = op.tensor(frozen ? 3 : 5),
           .inverse_deviation = frozen ? inverse_deviation_of(op.tensor(4), op) : op.tensor(6),
           .uses_batch_statistics = !frozen});
}

}  // namespace

void add_norm_gradients(OpTable& table) {
  table.add("layer_norm_grad", layer_norm_grad);
  table.add("rms_norm_grad", rms_norm_grad);
  table.add("fused_rms_norm_ext_grad", rms_norm_grad);
  table.add("group_norm_grad", group_norm_grad);
  table.add("instance_norm_grad", instance_norm_grad);
  table.add("batch_norm_grad", batch_norm_grad);
}

}  // namespace graphc::training
