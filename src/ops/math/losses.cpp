#include <bit>
#include <utility>

#include "graph/indexing.h"
#include "ops/host/host_step.h"
#include "ops/math/math_ops.h"
#include "ops/movement/axes.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

/// A second operand that has an element for each of the first's.
Value matching(const OpContext& op, size_t operand, Value x) {
  return cast(reshape(op.tensor(operand), x.shape()), compute_dtype(x.dtype()));
}

/// Class indices, with extent 1 on the axis of the classes.
Value labels_for(Value scores, Value labels, int axis) {
  Shape shape = scores.shape();
  shape[axis] = 1;
  return cast(reshape(labels, shape), DType::i64);
}

/// The labels, which must name classes unless they are ignored.
Value checked_labels(Value labels, Value is_ignored, const Dim& classes) {
  return checked_index(select(is_ignored, 0, labels), classes);
}

/// The score of each label. As a sum, it joins the other reductions over the row.
Value picked(Value scores, Value labels, int axis) {
  const Value is_label = equal(iota(scores.builder(), scores.shape(), axis), labels);
  return sum_of(select(is_label, scores, 0), {axis});
}

/// Paddle keeps an infinite logarithm finite, so that a weight of 0 cancels it.
Value tolerable_log(Value x) { return maximum(log(x), -1e20); }

void lower_cross_entropy(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const Value x = to_float(op.tensor(0));
  const int axis = normalize_axis(attributes.integer("axis", -1), x.rank());
  const bool takes_logits = attributes.flag("use_softmax", true);
  op.set(0, takes_logits ? softmax(x, axis) : x);

  if (attributes.flag("soft_label")) {
    const Value logarithms = takes_logits ? log_softmax(x, axis) : tolerable_log(x);
    return op.set(1, -sum_of(logarithms * matching(op, 1, x), {axis}));
  }
  const Value labels = labels_for(x, op.tensor(1), axis);
  const Value is_ignored = equal(labels, attributes.integer("ignore_index", -100));
  const Value score = picked(x, checked_labels(labels, is_ignored, x.dim(axis)), axis);
  Value loss;
  if (takes_logits) {
    const Value greatest = reduce(Prim::reduce_max, x, {axis}, true);
    const Value total = sum_of(exp(x - greatest), {axis});
    loss = log(total) - (score - greatest);
  } else {
    loss = -tolerable_log(score);
  }
  op.set(1, select(is_ignored, 0, loss));
}

void lower_nll_loss(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const int axis = normalize_axis(1, x.rank());
  const Value given = labels_for(x, op.tensor(1), axis);
  const Value is_ignored = equal(given, op.attributes().integer("ignore_index", -100));
  const Value labels = checked_labels(given, is_ignored, x.dim(axis));
  const Value class_weight =
      op.has(2) ? gather(flatten(op.tensor(2)), {labels}, labels.shape()) : scalar_like(x, 1);
  const Value weights = select(is_ignored, 0, widen(class_weight));
  const Value losses = select(is_ignored, 0, -picked(x, labels, axis) * weights);

  const std::string reduction = op.attributes().text("reduction", "mean");
  if (reduction == "none") {
    op.set(reshape(losses, op.tensor(1).shape()));
    return op.set(1, scalar_like(x, 0));
  }
  const Value total = sum_of_all(losses);
  const Value total_weight = sum_of_all(weights);
  op.set(reduction == "mean" ? select(equal(total_weight, 0), total, total / total_weight) : total);
  op.set(1, total_weight);
}

void lower_sigmoid_cross_entropy(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const Value label = matching(op, 1, x);
  Value miss = (1 - label) * x;
  Value surprise = log1p_exp(-x);
  if (op.has(2) && op.saved_before({3, 0})) {
    // Paddle 2 split the same sum at another place, and so weighed another part of it.
    miss = miss - minimum(x, 0);
    surprise = log1p_exp(-abs(x));
  }
  if (op.has(2)) surprise = surprise * op.tensor(2);
  const auto ignore_index = static_cast<double>(op.attributes().integer("ignore_index", -100));
  const Value is_ignored = abs(label - ignore_index) < 1e-5;
  const Value loss = select(is_ignored, 0, miss + surprise);
  if (!op.attributes().flag("normalize")) return op.set(loss);
  op.set(loss / maximum(sum_of_all(cast(~is_ignored, x.dtype())), 1e-5));
}

void lower_bce_loss(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const Value label = matching(op, 1, x);
  const Value negative = (label - 1) * maximum(log(1 - x), -100);
  op.set(negative - label * maximum(log(x), -100));
}

void lower_log_loss(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const Value label = matching(op, 1, x);
  const double epsilon = op.attributes().real("epsilon", 1e-4);
  const Value negative = (label - 1) * log(1 - x + epsilon);
  op.set(negative - label * log(x + epsilon));
}

void lower_huber_loss(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const double delta = op.attributes().real("delta");
  const Value residual = matching(op, 1, x) - x;
  const Value distance = abs(residual);
  const Value linear = delta * (distance - 0.5 * delta);
  op.set(select(distance <= delta, 0.5 * residual * residual, linear));
  op.set(1, residual);
}

void lower_hinge_loss(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  op.set(maximum(1 - x * (2 * matching(op, 1, x) - 1), 0));
}

Value reduced(Value losses, const std::string& reduction) {
  if (reduction == "none") return losses;
  if (reduction == "sum") return sum_of_all(losses);
  if (reduction == "mean") return mean_of(losses, axis_range(0, losses.rank()), false);
  if (reduction != "batchmean") throw InputError("'{}' is no reduction", printable(reduction));
  const Value batch = size_value(losses.builder(), max(losses.dim(0), 1));
  return sum_of_all(losses) / cast(batch, losses.dtype());
}

void lower_kldiv_loss(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const Value target = matching(op, 1, x);
  const Value losses = op.attributes().flag("log_target")
                           ? exp(target) * (target - x)
                           : select(target <= 0, 0, target * (log(target) - x));
  op.set(reduced(losses, op.attributes().text("reduction", "mean")));
}

void lower_identity_loss(OpContext& op) {
  const int64_t code = op.attributes().integer("reduction", 1);
  op.set(reduced(op.tensor(0), code == 0 ? "sum" : code == 1 ? "mean" : "none"));
}

void lower_label_smooth(OpContext& op) {
  const Value label = to_float(op.tensor(0));
  const double epsilon = op.attributes().real("epsilon", 0);
  const Value prior = op.has(1) ? reshape(op.tensor(1), {label.dim(-1)})
                                : 1 / cast(size_value(op.builder(), label.dim(-1)), label.dtype());
  op.set(fma(label, 1 - epsilon, prior * epsilon));
}

/// The inner nodes on each sample's way to its class, which is -1 past the end, and at each node
/// the branch taken. By default, class c is leaf c + classes of a binary heap.
std::pair<Value, Value> tree_paths(const OpContext& op, const Dim& batch) {
  if (op.has(4)) return {cast(op.tensor(4), DType::i64), op.tensor(5)};
  const int64_t classes = movement::positive_attribute(op, "num_classes");
  const auto depth = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(classes - 1)));
  const Value leaf = reshape(checked_index(op.tensor(1), classes), {batch, 1}) + classes;
  const Value node = binary(Prim::shr, leaf, iota(op.builder(), {depth}, 0));
  const Value parent = binary(Prim::shr, node, 1) - 1;
  return {parent, node & 1};
}

void lower_hsigmoid_loss(OpContext& op) {
  const Value x = to_float(op.tensor(0));
  const auto [nodes, branches] = tree_paths(op, x.dim(0));
  const Value on_path = scan(Prim::scan_min, nodes, 1) >= 0;
  const Value rows = checked_index(select(on_path, nodes, 0), op.tensor(2).dim(0));
  const Value weights = movement::take(op.tensor(2), 0, rows);
  Value logits = sum_of(weights * movement::insert_axis(x, 1), {2}, false);
  if (op.has(3)) logits = logits + movement::take(flatten(op.tensor(3)), 0, rows);
  // As in Paddle, each place past a path's end adds log 2.
  logits = select(on_path, clamp(logits, -40, 40), 0);
  const Value taken = select(not_equal(branches, 0), logits, 0);
  op.set(sum_of(log1p_exp(logits) - taken, {1}));
}

/// For the losses that sum over all alignments of a sequence with its labels.
void keep_alignment_loss(OpContext& op, const Shape& shape) {
  if (!op.has(2) || !op.has(3)) unsupported("lengths that only a LoD gives");
  keep_for_host(op, all_inputs(op), {ResultType::of(op.tensor(0).dtype(), shape)});
}

}  // namespace

void add_loss_ops(OpTable& table) {
  table.add("cross_entropy_with_softmax", lower_cross_entropy);
  table.add("nll_loss", lower_nll_loss);
  table.add("sigmoid_cross_entropy_with_logits", lower_sigmoid_cross_entropy);
  table.add("bce_loss", lower_bce_loss);
  table.add("log_loss", lower_log_loss);
  table.add("huber_loss", lower_huber_loss);
  table.add("hinge_loss", lower_hinge_loss);
  table.add("kldiv_loss", lower_kldiv_loss);
  table.add("hsigmoid_loss", lower_hsigmoid_loss);
  table.add("warpctc", OpClass::host, [](OpContext& op) {
    keep_alignment_loss(op, {op.tensor(0).dim(1), 1});
  });
  table.add("warprnnt", OpClass::host,
            [](OpContext& op) { keep_alignment_loss(op, {op.tensor(0).dim(0)}); });
  table.add("identity_loss", lower_identity_loss);
  table.add("label_smooth", lower_label_smooth);
}

}  // namespace graphc
