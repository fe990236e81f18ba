// einsum, as matrix products from left to right.

#include <algorithm>
#include <cctype>

#include "ops/math/math_ops.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

/// A tensor with a label for each axis. The axes of an ellipsis have labels below any letter.
struct Labelled {
  Value tensor;
  std::string labels;

  Dim extent(char label) const { return tensor.dim(static_cast<int64_t>(labels.find(label))); }
};

constexpr std::string_view ellipsis = "...";

bool contains(std::string_view labels, char label) {
  return labels.find(label) != std::string::npos;
}

template <typename Predicate>
std::string labels_where(std::string labels, Predicate keeps) {
  std::erase_if(labels, [&](char label) { return !keeps(label); });
  return labels;
}

/// Spells out an ellipsis of `count` axes, so that the last ones of all operands match.
std::string expand_ellipsis(std::string labels, int64_t count) {
  const size_t position = labels.find(ellipsis);
  if (position == std::string::npos) return labels;
  std::string expansion;
  for (; count > 0; --count) expansion += static_cast<char>(count);
  return labels.replace(position, ellipsis.size(), expansion);
}

int64_t letter_count(const std::string& labels) {
  return std::count_if(labels.begin(), labels.end(),
                       [](unsigned char c) { return std::isalpha(c) != 0; });
}

/// Takes the diagonal where a label repeats.
Labelled without_repeats(const Labelled& term) {
  std::string distinct;
  Shape shape;
  std::vector<GatherIndex> indices;
  for (int axis = 0; axis < term.tensor.rank(); ++axis) {
    const char label = term.labels[axis];
    if (!contains(distinct, label)) {
      distinct += label;
      shape.push_back(term.tensor.dim(axis));
    }
    term.tensor.builder().require_equal(term.extent(label), term.tensor.dim(axis));
    indices.emplace_back(static_cast<int>(distinct.find(label)));
  }
  return distinct == term.labels ? term : Labelled{gather(term.tensor, indices, shape), distinct};
}

Labelled summed_to(const Labelled& term, const std::string& needed) {
  Axes axes;
  for (int axis = 0; axis < term.tensor.rank(); ++axis) {
    if (!contains(needed, term.labels[axis])) axes.push_back(axis);
  }
  if (axes.empty()) return term;
  return {cast(sum_of(term.tensor, axes, false), term.tensor.dtype()),
          labels_where(term.labels, [&](char label) { return contains(needed, label); })};
}

Value in_order(const Labelled& term, const std::string& labels) {
  Axes permutation;
  for (const char label : labels)
    permutation.push_back(static_cast<int64_t>(term.labels.find(label)));
  return transpose(term.tensor, permutation);
}

Shape extents(const Labelled& term, const std::string& labels) {
  Shape shape;
  for (const char label : labels) shape.push_back(term.extent(label));
  return shape;
}

Shape operator+(Shape a, const Shape& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Labelled contract(Labelled a, Labelled b, const std::string& needed) {
  a = summed_to(a, needed + b.labels);
  b = summed_to(b, needed + a.labels);
  const auto is_shared = [&](char c) { return contains(a.labels, c) && contains(b.labels, c); };
  const auto batch =
      labels_where(a.labels, [&](char c) { return is_shared(c) && contains(needed, c); });
  const auto inner =
      labels_where(a.labels, [&](char c) { return is_shared(c) && !contains(needed, c); });
  const auto rows = labels_where(a.labels, [&](char c) { return !is_shared(c); });
  const auto columns = labels_where(b.labels, [&](char c) { return !is_shared(c); });

  Builder& builder = a.tensor.builder();
  const Shape depth = broadcast_shapes(builder, extents(a, inner), extents(b, inner));
  const Shape row_extents = extents(a, rows);
  const Shape column_extents = extents(b, columns);
  const Value left = reshape(
      broadcast_to(in_order(a, batch + rows + inner), extents(a, batch) + row_extents + depth),
      extents(a, batch) + Shape{element_count(row_extents), element_count(depth)});
  const Value right =
      reshape(broadcast_to(in_order(b, batch + inner + columns),
                           extents(b, batch) + depth + column_extents),
              extents(b, batch) + Shape{element_count(depth), element_count(column_extents)});
  const Value product =
      inner.empty() ? cast(left * right, left.dtype()) : matrix_product(left, right);
  Shape shape = product.shape();
  shape.resize(batch.size());
  return {reshape(product, shape + row_extents + column_extents), batch + rows + columns};
}

/// Without an arrow, the result has the ellipsis and then the letters that appear once, in order.
std::string implied_result(const std::string& inputs) {
  std::string once = labels_where(inputs, [&](char label) {
    return label != ',' && std::count(inputs.begin(), inputs.end(), label) == 1;
  });
  std::sort(once.begin(), once.end());
  return std::string(ellipsis) + once;
}

[[noreturn]] void misfit(const OpContext& op) {
  throw InputError("the equation '{}' does not fit its operands",
                   printable(op.attributes().text("equation")));
}

struct Equation {
  std::vector<Labelled> terms;
  std::string result;
};

Equation parse_equation(const OpContext& op) {
  const std::string equation =
      labels_where(op.attributes().text("equation"), [](char c) { return c != ' '; });
  const size_t arrow = equation.find("->");
  const std::string inputs = equation.substr(0, arrow);

  std::vector<Labelled> terms;
  int64_t ellipsis_rank = 0;
  size_t begin = 0;
  for (const Value tensor : op.tensors(0)) {
    if (begin > inputs.size()) misfit(op);
    const std::string labels = inputs.substr(begin, inputs.find(',', begin) - begin);
    begin += labels.size() + 1;
    const int64_t unlabelled = tensor.rank() - letter_count(labels);
    ellipsis_rank = std::max(ellipsis_rank, unlabelled);
    const Labelled term{tensor, expand_ellipsis(labels, unlabelled)};
    if (std::ssize(term.labels) != tensor.rank()) misfit(op);
    terms.push_back(without_repeats(term));
  }
  if (begin <= inputs.size()) misfit(op);
  const std::string result =
      arrow == std::string::npos ? implied_result(inputs) : equation.substr(arrow + 2);
  return {terms, expand_ellipsis(result, ellipsis_rank)};
}

Value evaluate(const OpContext& op, const Equation& equation) {
  const auto& [terms, result] = equation;
  Labelled product = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    product = contract(product, terms[i], needed);
  }
  product = summed_to(product, result);
  if (!std::is_permutation(result.begin(), result.end(), product.labels.begin(),
                           product.labels.end())) {
    misfit(op);
  }
  return in_order(product, result);
}

/// The other results serve the gradient: a cache, which graphc leaves empty, and the operands.
void lower_einsum(OpContext& op) {
  op.set(evaluate(op, parse_equation(op)));
  const Tensors operands = op.tensors(0);
  if (op.is_used(1)) op.set(1, Tensors(operands.size(), scalar_like(operands[0], 0)));
  if (op.is_used(2)) op.set(2, operands);
}

/// An operand's gradient is the product of the other operands and the result's gradient.
Value einsum_gradient(const OpContext& op, Equation equation, int64_t operand) {
  const Labelled own = equation.terms[operand];
  if (own.tensor.rank() != op.tensors(0)[operand].rank()) unsupported("a repeated label");
  if (std::ssize(equation.result) != op.tensor(2).rank()) misfit(op);
  equation.terms[operand] = {op.tensor(2), equation.result};
  equation.result = labels_where(own.labels, [&](char label) {
    return std::any_of(equation.terms.begin(), equation.terms.end(),
                       [&](const Labelled& term) { return contains(term.labels, label); });
  });

  const Labelled product{evaluate(op, equation), equation.result};
  Shape shape;
  for (const char label : own.labels) {
    shape.push_back(contains(product.labels, label) ? product.extent(label) : Dim(1));
  }
  const Shape spread = broadcast_shapes(op.builder(), shape, own.tensor.shape());
  return sum_to_shape(broadcast_to(reshape(product.tensor, shape), spread), own.tensor.shape());
}

void lower_einsum_gradient(OpContext& op) {
  const Equation equation = parse_equation(op);
  Tensors gradients;
  for (int64_t operand = 0; operand < std::ssize(equation.terms); ++operand) {
    gradients.push_back(einsum_gradient(op, equation, operand));
  }
  op.set(0, gradients);
}

}  // namespace

void add_einsum_op(OpTable& table) {
  table.add("einsum", OpClass::library, lower_einsum);
  table.add("einsum_grad", OpClass::library, lower_einsum_gradient);
}

}  // namespace graphc
