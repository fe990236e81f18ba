#include "ops/math/math_ops.h"
#include "support/error.h"

namespace graphc {
namespace {

double epsilon_of(const OpContext& op) { return op.attributes().real("epsilon", 1e-5); }

/// Throughout this file, an absent tensor stays absent.
Value reshaped(Value x, const Shape& shape) { return x ? reshape(x, shape) : x; }

Value per_channel(Value vector, Value x, int axis) {
  return vector ? along_axis(reshape(vector, {x.dim(axis)}), axis, x.rank()) : vector;
}

Axes all_axes_but(Value x, int kept) {
  Axes axes = axis_range(0, x.rank());
  axes.erase(axes.begin() + kept);
  return axes;
}

/// Sets a statistic of each row, which older files declare as a flat vector.
void set_row_statistic(OpContext& op, size_t result, Value statistic, int first_axis) {
  if (!op.is_used(result)) return;
  Shape shape = statistic.shape();
  shape.resize(first_axis);
  const bool is_flat = op.declared(result).exact && op.declared(result).dims.size() == 1;
  op.set(result, is_flat ? flatten(statistic) : reshape(statistic, shape));
}

void lower_layer_norm(OpContext& op) {
  const Value x = op.tensor(0);
  const int first_axis = normalize_axis(op.attributes().integer("begin_norm_axis", 1), x.rank());
  const RowNorm norm =
      layer_norm(x, first_axis, epsilon_of(op), op.optional_tensor(1), op.optional_tensor(2));
  op.set(norm.result);
  set_row_statistic(op, 1, norm.mean, first_axis);
  set_row_statistic(op, 2, norm.variance, first_axis);
}

void lower_rms_norm(OpContext& op) {
  const Value x = op.tensor(0);
  const auto normalized_rank = std::ssize(op.attributes().integers("normalized_shape", {0}));
  const int first_axis = normalize_axis(-std::max<int64_t>(normalized_rank, 1), x.rank());
  const RowNorm norm = rms_norm(x, first_axis, epsilon_of(op), op.optional_tensor(1), {});
  op.set(norm.result);
  set_row_statistic(op, 1, norm.inverse_deviation, first_axis);
}

void lower_group_norm(OpContext& op) {
  const Value x = op.tensor(0);
  const int axis = channel_axis(x, op.attributes().text("data_format", "NCHW"));
  const int64_t groups = op.attributes().integer("groups");
  if (groups <= 0 || axis == 0) throw InputError("it needs a batch, channels and 1 or more groups");

  Shape grouped = x.shape();
  grouped[axis] = floor_div(x.dim(axis), groups);
  grouped.insert(grouped.begin() + axis, groups);
  Shape channels(grouped.size(), 1);
  channels[axis] = groups;
  channels[axis + 1] = grouped[axis + 1];

  const Value split = reshape(x, grouped);
  Axes axes = all_axes_but(split, axis);
  axes.erase(axes.begin());
  const Moments moments = moments_of(split, axes);
  const Value normal = moments.centered * rsqrt(moments.variance + epsilon_of(op));
  const Value scale = reshaped(op.optional_tensor(1), channels);
  op.set(reshape(scale_and_shift(normal, scale, reshaped(op.optional_tensor(2), channels)),
                 x.shape()));
  op.set(1, reshape(moments.mean, {x.dim(0), groups}));
  op.set(2, reshape(moments.variance, {x.dim(0), groups}));
}

void lower_instance_norm(OpContext& op) {
  const Value x = op.tensor(0);
  const Moments moments = moments_of(x, axis_range(2, x.rank()));
  const Value inverse_deviation = rsqrt(moments.variance + epsilon_of(op));
  const Value scale = per_channel(op.optional_tensor(1), x, 1);
  const Value bias = per_channel(op.optional_tensor(2), x, 1);
  op.set(scale_and_shift(moments.centered * inverse_deviation, scale, bias));
  op.set(1, flatten(moments.mean));
  op.set(2, flatten(inverse_deviation));
}

/// One fma for each element, with factors that are computed once for each channel.
void normalize_by_running_statistics(OpContext& op, Value x, int axis) {
  const auto channels = [&](size_t operand) {
    return cast(reshape(op.tensor(operand), {x.dim(axis)}), x.dtype());
  };
  const Value mean = channels(1);
  const Value inverse_deviation = rsqrt(channels(2) + epsilon_of(op));
  const Value factor = op.has(3) ? inverse_deviation * channels(3) : inverse_deviation;
  const Value shift = scale_and_shift(-mean, factor, op.has(4) ? channels(4) : Value());
  const Value scale = per_channel(factor, x, axis);
  op.set(fma(x, scale, per_channel(shift, x, axis)));
  op.set(1, op.tensor(1));
  op.set(2, op.tensor(2));
  op.set(3, mean);
  op.set(4, inverse_deviation);
}

void normalize_by_batch(OpContext& op, Value x, int axis) {
  const Axes axes = all_axes_but(x, axis);
  if (is_lone_sample(op, reduced_count(x, axes))) {
    op.set(x);
    for (const size_t running : {1, 2}) op.set(running, op.tensor(running));
    for (const size_t saved : {3, 4}) op.set(saved, filled_like(op.tensor(1), 0));
    return;
  }
  const Moments moments = moments_of(x, axes);
  const Value inverse_deviation = rsqrt(moments.variance + epsilon_of(op));
  const Value scale = per_channel(op.optional_tensor(3), x, axis);
  const Value factor = scale_and_shift(inverse_deviation, scale, {});
  op.set(scale_and_shift(moments.centered, factor, per_channel(op.optional_tensor(4), x, axis)));

  const double momentum = op.attributes().real("momentum", 0.9);
  const auto update = [&](size_t index, Value current) {
    const Value running = cast(op.tensor(index), x.dtype());
    const Value kept = running * momentum;
    op.set(index, fma(reshape(current, running.shape()), 1 - momentum, kept));
  };
  update(1, moments.mean);
  update(2, moments.variance);
  op.set(3, flatten(moments.mean));
  op.set(4, flatten(inverse_deviation));
}

void lower_batch_norm(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const Value x = to_float(op.tensor(0));
  const int axis = channel_axis(x, attributes.text("data_format", "NCHW"));
  const bool is_test = attributes.flag("is_test") && !attributes.flag("trainable_statistics");
  if (is_test || attributes.flag("use_global_stats")) {
    normalize_by_running_statistics(op, x, axis);
  } else {
    normalize_by_batch(op, x, axis);
  }
  // The reserve space is cuDNN's scratch memory.
  op.set(5, integer_constant(op.builder(), DType::u8, 0, {0}));
}

void lower_affine_channel(OpContext& op) {
  const Value x = op.tensor(0);
  const int axis = channel_axis(x, op.attributes().text("data_layout", "NCHW"));
  const Value scale = per_channel(op.tensor(1), x, axis);
  op.set(scale_and_shift(x, scale, per_channel(op.tensor(2), x, axis)));
}

void lower_l2_normalize(OpContext& op) {
  const Value x = op.tensor(0);
  const Axes axes = reduction_axes(x, {op.attributes().integer("axis", 1)});
  const Value norm = sqrt(sum_of(square(x), axes) + op.attributes().real("epsilon", 1e-10));
  op.set(x / norm);
  op.set(1, norm);
}

void lower_lrn(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const Value x = to_float(op.tensor(0));
  const int axis = channel_axis(x, attributes.text("data_format", "NCHW"));
  const int64_t size = attributes.integer("n", 5);
  if (size <= 0) throw InputError("'n' must be positive");
  std::vector<Dim> before(x.rank(), 0);
  std::vector<Dim> after(x.rank(), 0);
  before[axis] = (size - 1) / 2;
  after[axis] = size / 2;
  const Value neighbours = window(pad(x, before, after, 0), axis, x.dim(axis), size, 1);
  const Value energy = sum_of(square(neighbours), {-1}, false);
  const Value base = fma(energy, attributes.real("alpha", 1e-4), attributes.real("k", 2));
  op.set(x * power(base, -attributes.real("beta", 0.75)));
  op.set(1, base);
}

void limit_norm(OpContext& op, double order, const Axes& axes) {
  const Value x = op.tensor(0);
  const double limit = op.attributes().real("max_norm");
  const Value norm = p_norm(x, order, axes);
  op.set(x * select(norm <= limit, 1, limit / norm));
}

void lower_spectral_norm(OpContext& op) {
  constexpr int64_t most_iterations = 1000;
  const Value weight = to_float(op.tensor(0));
  const int axis = normalize_axis(op.attributes().integer("dim", 0), weight.rank());
  const int64_t iterations = op.attributes().integer("power_iters", 1);
  if (iterations > most_iterations) unsupported("it has too many power iterations");
  const Axes others = all_axes_but(weight, axis);
  Shape row = weight.shape();
  row[axis] = 1;
  const auto unit = [&](Value vector) {
    return vector / (sqrt(sum_of_all(square(vector))) + op.attributes().real("eps", 1e-12));
  };
  Value u = per_channel(op.tensor(1), weight, axis);
  Value v = reshape(op.tensor(2), row);
  for (int64_t i = 0; i < iterations; ++i) {
    v = unit(sum_of(weight * u, {axis}));
    u = unit(sum_of(weight * v, others));
  }
  op.set(weight / sum_of_all(u * sum_of(weight * v, others)));
}

RowNorm finish(RowNorm norm, Value centered, int first_axis, double epsilon, Value scale,
               Value bias) {
  const Shape shape = centered.shape();
  const Shape row(shape.begin() + first_axis, shape.end());
  norm.inverse_deviation = rsqrt(norm.variance + epsilon);
  const Value normal = centered * norm.inverse_deviation;
  scale = reshaped(scale, row);
  norm.result = scale_and_shift(normal, scale, reshaped(bias, row));
  return norm;
}

}  // namespace

bool is_lone_sample(const OpContext& op, const Dim& count) {
  const bool is_multiple =
      count.constant() == 0 && count.terms().size() == 1 && count.terms().front().coefficient > 1;
  return !is_multiple && op.guess_equal(count, 1, false, "whether each channel has just one value");
}

RowNorm layer_norm(Value x, int first_axis, double epsilon, Value scale, Value bias) {
  const Moments moments = moments_of(x, axis_range(first_axis, x.rank()));
  return finish({{}, moments.mean, moments.variance}, moments.centered, first_axis, epsilon, scale,
                bias);
}

RowNorm rms_norm(Value x, int first_axis, double epsilon, Value scale, Value bias) {
  x = to_float(x);
  const Value mean_square = mean_of(x * x, axis_range(first_axis, x.rank()));
  return finish({{}, {}, mean_square}, x, first_axis, epsilon, scale, bias);
}

void add_norm_ops(OpTable& table) {
  table.add("layer_norm", lower_layer_norm);
  table.add("rms_norm", lower_rms_norm);
  table.add("fused_rms_norm_ext", lower_rms_norm);
  table.add("group_norm", lower_group_norm);
  table.add("instance_norm", lower_instance_norm);
  // On one device there is nothing to synchronise with.
  for (const char* name : {"batch_norm", "sync_batch_norm_"}) {
    table.add(name, lower_batch_norm, {{1, 1}, {2, 2}});
  }
  table.add("affine_channel", lower_affine_channel);
  table.add("norm", lower_l2_normalize);
  table.add("lrn", lower_lrn);
  table.add("spectral_norm", lower_spectral_norm);
  table.add("clip_by_norm",
            [](OpContext& op) { limit_norm(op, 2, axis_range(0, op.tensor(0).rank())); });
  table.add("renorm", [](OpContext& op) {
    const int axis = normalize_axis(op.attributes().integer("axis"), op.tensor(0).rank());
    limit_norm(op, op.attributes().real("p"), all_axes_but(op.tensor(0), axis));
  });
}

}  // namespace graphc
