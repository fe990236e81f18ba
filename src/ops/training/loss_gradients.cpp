#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

namespace graphc::training {
namespace {

/// Whether each element of `scores` belongs to the class that its label names.
Value is_labelled_class(Value scores, Value labels, int axis) {
  return equal(iota(scores.builder(), scores.shape(), axis), labels);
}

void cross_entropy_with_softmax_grad(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const Value probabilities = widen(op.tensor(1));
  const int axis = normalize_axis(attributes.integer("axis", -1), probabilities.rank());
  const Shape per_sample = collapsed(probabilities.shape(), {axis});
  const Value dy = widen(reshape(op.tensor(2), per_sample));
  const auto gradient = [&](Value target) {
    if (attributes.flag("use_softmax", true)) return dy * (probabilities - target);
    return select(equal(target, 0), 0, -dy * target / probabilities);
  };

  if (attributes.flag("soft_label")) {
    op.set(gradient(reshape(op.tensor(0), probabilities.shape())));
    return;
  }
  const Value labels = cast(reshape(op.tensor(0), per_sample), DType::i64);
  const Value one_hot = cast(is_labelled_class(probabilities, labels, axis), probabilities.dtype());
  op.set(
      only_where(not_equal(labels, attributes.integer("ignore_index", -100)), gradient(one_hot)));
}

void nll_loss_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const std::string reduction = op.attributes().text("reduction", "mean");
  const Shape per_sample = collapsed(x.shape(), {normalize_axis(1, x.rank())});
  const Value labels = cast(reshape(op.tensor(1), per_sample), DType::i64);

  Value dy = reduction == "none" ? reshape(op.tensor(4), per_sample) : as_scalar(op.tensor(4));
  if (op.has(2)) dy = dy * along_axis(op.tensor(2), 1, x.rank());
  if (reduction == "mean") dy = dy / as_scalar(op.tensor(3));
  const Value counted = not_equal(labels, op.attributes().integer("ignore_index", -100));
  op.set(only_where(counted & is_labelled_class(x, labels, 1), -dy));
}

/// Operand 1, which has the shape of operand 0 although its unknown dims have their own symbols.
Value target_of(const OpContext& op) { return reshape(op.tensor(1), op.tensor(0).shape()); }

void bce_loss_grad(OpContext& op) {
  const Value x = op.tensor(0);
  op.set(op.tensor(2) * (x - target_of(op)) / maximum((1 - x) * x, 1e-12));
}

void sigmoid_cross_entropy_with_logits_grad(OpContext& op) {
  const Value target = widen(target_of(op));
  const Value probability = sigmoid(op.tensor(0));
  Value slope = probability - target;
  if (op.has(2)) {
    slope = op.saved_before({3, 0}) ? probability * op.tensor(2) - target
                                    : 1 - target - op.tensor(2) * (1 - probability);
  }
  const Value counted = not_equal(target, op.attributes().integer("ignore_index", -100));
  Value dx = only_where(counted, op.tensor(3) * slope);
  if (op.attributes().flag("normalize")) {
    dx = dx / maximum(sum_of_all(cast(counted, dx.dtype())), 1e-5);
  }
  op.set(dx);
}

/// The residual is the label minus the input.
void huber_loss_grad(OpContext& op) {
  const double delta = op.attributes().real("delta");
  const Value label_gradient = op.tensor(1) * clamp(op.tensor(0), -delta, delta);
  op.set(0, -label_gradient);
  op.set(1, label_gradient);
}

void kldiv_loss_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Value target = target_of(op);
  const std::string reduction = op.attributes().text("reduction", "mean");
  Value dy = reduction == "none" ? op.tensor(2) : as_scalar(op.tensor(2));
  if (reduction == "mean") dy = dy / count_like(dy, element_count(x.shape()));
  if (reduction == "batchmean" && x.rank() > 0) dy = dy / count_like(dy, x.dim(0));
  op.set(op.attributes().flag("log_target") ? -dy * exp(target)
                                            : only_where(target > 0, -dy * target));
}

void log_loss_grad(OpContext& op) {
  const Value x = op.tensor(0);
  const Value target = target_of(op);
  const double epsilon = op.attributes().real("epsilon");
  op.set(op.tensor(2) * ((1 - target) / (1 - x + epsilon) - target / (x + epsilon)));
}

}  // namespace

void add_loss_gradients(OpTable& table) {
  table.add("cross_entropy_with_softmax_grad", cross_entropy_with_softmax_grad);
  table.add("nll_loss_grad", nll_loss_grad);
  table.add("bce_loss_grad", bce_loss_grad);
  table.add("sigmoid_cross_entropy_with_logits_grad", sigmoid_cross_entropy_with_logits_grad);
  table.add("huber_loss_grad", huber_loss_grad);
  table.add("kldiv_loss_grad", kldiv_loss_grad);
  table.add("log_loss_grad", log_loss_grad);
  table.add("hinge_loss_grad", [](OpContext& op) {
    const Value side = 2 * target_of(op) - 1;
    op.set(only_where(op.tensor(0) * side < 1, -side * op.tensor(2)));
  });
  table.add("label_smooth_grad",
            [](OpContext& op) { op.set(op.tensor(0) * (1 - op.attributes().real("epsilon", 0))); });
}

}  // namespace graphc::training
