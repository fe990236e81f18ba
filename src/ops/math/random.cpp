// Random ops. They have Paddle's distributions, not its numbers.

#include "graph/indexing.h"
#include "ops/math/math_ops.h"
#include "support/error.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

/// A seed other than 0 gives the same numbers on every run.
Value stream_of(const OpContext& op) {
  const int64_t seed = op.attributes().integer("seed", 0);
  return seed != 0 ? integer_constant(op.builder(), DType::i64, seed) : op.random_stream();
}

DType drawn_dtype(const OpContext& op) {
  return op.result_dtype() == DType::f64 ? DType::f64 : DType::f32;
}

Value unit_uniform(const OpContext& op, const Shape& shape) {
  return random_uniform(stream_of(op), shape, drawn_dtype(op));
}

void draw_uniform(OpContext& op, const Shape& shape, size_t first_bound) {
  if (op.attributes().integer("diag_num", 0) != 0) unsupported("it fills a diagonal");
  const Value low = op.scalar(first_bound, "min", drawn_dtype(op), -1.0);
  const Value width = op.scalar(first_bound + 1, "max", drawn_dtype(op), 1.0) - low;
  op.set(fma(unit_uniform(op, shape), width, low));
}

void draw_normal(OpContext& op, const Shape& shape) {
  const Value normal = random_normal(stream_of(op), shape, drawn_dtype(op));
  op.set(fma(normal, op.attributes().real("std", 1), op.attributes().real("mean", 0)));
}

void lower_randint(OpContext& op) {
  const int64_t low = op.attributes().integer("low", 0);
  const Dim width = Dim(op.attributes().integer("high")) - low;
  if (width.constant() <= 0) throw InputError("'high' must be greater than 'low'");
  const Value bits = random_bits(stream_of(op), requested_shape(op, 0));
  op.set(binary(Prim::rem, bits, width.constant()) + low);
}

/// The first operand after dropout, and which of its elements were kept.
std::pair<Value, Value> dropped_out(const OpContext& op, size_t seed_operand, size_t rate_operand) {
  const Attributes& attributes = op.attributes();
  const Value x = op.tensor(0);
  const Value rate = op.scalar(rate_operand, "p", compute_dtype(x.dtype()), 0.5);
  const bool upscales = attributes.text("mode", "downgrade_in_infer") == "upscale_in_train";
  if (attributes.flag("is_test") || op.builder().constant_value(rate) == 0.0) {
    return {upscales ? x : x * (1 - rate),
            integer_constant(op.builder(), DType::boolean, 1, x.shape())};
  }
  const bool is_seeded = op.has(seed_operand) || attributes.flag("fix_seed");
  const Value stream =
      is_seeded ? op.scalar(seed_operand, "seed", DType::i64, 0.0) : op.random_stream();
  const Value keeps = random_uniform(stream, x.shape(), DType::f32) >= cast(rate, DType::f32);
  return {select(keeps, upscales ? x * (1 / (1 - rate)) : x, 0), keeps};
}

void lower_dropout(OpContext& op) {
  const auto [result, keeps] = dropped_out(op, 1, 2);
  op.set(result);
  op.set(1, keeps);
}

void lower_dropout_add(OpContext& op) {
  op.set(dropped_out(op, 2, no_operand).first + op.tensor(1));
}

void lower_rrelu(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const double low = op.attributes().real("lower", 1.0 / 8);
  const double high = op.attributes().real("upper", 1.0 / 3);
  const Value slope = op.attributes().flag("is_test")
                          ? scalar_like(x, (low + high) / 2)
                          : fma(unit_uniform(op, x.shape()), high - low, low);
  const Value factor = select(x < 0, slope, 1);
  op.set(x * factor);
  op.set(1, factor);
}

void lower_gumbel_softmax(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const int64_t axis = op.attributes().integer("axis", -1);
  const Value noise = -log(-log(maximum(unit_uniform(op, x.shape()), 1e-5)));
  const Value scores = (x + noise) / op.attributes().real("temperature", 1);
  if (!op.attributes().flag("hard") || x.rank() == 0) return op.set(softmax(scores, axis));
  const Value winner = first_index_of(scores, reduce(Prim::reduce_max, scores, {axis}, true), axis);
  op.set(equal(iota(op.builder(), x.shape(), axis), winner));
}

/// The logarithms of the weights plus Gumbel noise. The largest is a draw from the weights, and
/// the next largest a draw from the rest. A weight of 0 never wins.
Value noisy_scores(const OpContext& op, Value weights) {
  const Value uniform = random_uniform(op.random_stream(), weights.shape(), DType::f32);
  const Value noise = log(0x1p-25 - unary(Prim::log1p, -uniform));
  return log(weights) - cast(noise, weights.dtype());
}

void lower_multinomial(OpContext& op) {
  const Value weights = to_float(op.tensor(0));
  const Shape counts = op.dims(1, "num_samples");
  if (counts.size() != 1) throw InputError("'num_samples' must be one number");
  const Dim& count = counts.front();
  op.builder().require_at_least(count, 1);
  op.builder().require_at_least(weights.dim(-1), 1);
  const Dim choices = weights.dim(-1);
  Shape shape = weights.shape();
  shape.pop_back();
  const Dim rows = element_count(shape);
  shape.push_back(count);

  Value winners;
  Value their_scores;
  if (count != 1 && !op.attributes().flag("replacement")) {
    const Value scores = noisy_scores(op, reshape(weights, {rows, choices}));
    winners = sorted_positions(scores, count, true);
    their_scores = gather(scores, {0, winners}, winners.shape());
  } else {
    const Value spread = broadcast_to(reshape(weights, {rows, 1, choices}), {rows, count, choices});
    const Value scores = noisy_scores(op, spread);
    their_scores = reduce(Prim::reduce_max, scores, {-1}, true);
    winners = first_index_of(scores, their_scores, -1);
  }
  // Like Paddle, the run stops at a negative weight, or if too few are positive.
  op.set(reshape(checked_index(select(their_scores > -infinity, winners, -1), choices), shape));
}

void lower_randperm(OpContext& op) {
  const int64_t count = op.attributes().integer("n");
  check_shape_limits({count});
  op.set(flatten(sorted_positions(random_bits(op.random_stream(), {1, count}), count, false)));
}

}  // namespace

void add_random_ops(OpTable& table) {
  table.add("uniform", [](OpContext& op) { draw_uniform(op, requested_shape(op, 0), 1); });
  table.add("uniform_inplace", [](OpContext& op) { draw_uniform(op, op.tensor(0).shape(), 1); });
  table.add("uniform_random_batch_size_like",
            [](OpContext& op) { draw_uniform(op, batch_size_like_shape(op), 1); });
  table.add("gaussian", [](OpContext& op) { draw_normal(op, requested_shape(op, 0)); });
  table.add("gaussian_inplace", [](OpContext& op) { draw_normal(op, op.tensor(0).shape()); });
  table.add("randint", lower_randint);
  table.add("randperm", lower_randperm);
  table.add("multinomial", lower_multinomial);
  table.add("bernoulli",
            [](OpContext& op) { op.set(unit_uniform(op, op.tensor(0).shape()) < op.tensor(0)); });
  table.add("exponential_", [](OpContext& op) {
    op.set(log(1 - unit_uniform(op, op.tensor(0).shape())) / -op.attributes().real("lam", 1));
  });
  table.add("dropout", lower_dropout);
  table.add("fused_dropout_add", lower_dropout_add);
  table.add("rrelu", lower_rrelu);
  table.add("gumbel_softmax", lower_gumbel_softmax);
}

}  // namespace graphc
