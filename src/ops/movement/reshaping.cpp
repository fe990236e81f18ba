#include <algorithm>

#include "ops/movement/axes.h"
#include "ops/movement/families.h"

namespace graphc::movement {
namespace {

Dim product_of_nonzero(const Shape& shape) {
  Dim product = 1;
  for (const Dim& dim : shape) {
    if (dim != 0) product = product * dim;
  }
  return product;
}

/// For an empty tensor a 0 in the target is literal, and a -1 matches the dims that are not 0.
Shape empty_target(const Shape& source, Shape target) {
  const auto inferred = std::find(target.begin(), target.end(), Dim(-1));
  if (inferred == target.end()) return target;
  const bool keeps_zeros = std::count(target.begin(), target.end(), Dim(0)) ==
                           std::count(source.begin(), source.end(), Dim(0));
  *inferred = 1;
  *inferred = keeps_zeros ? floor_div(product_of_nonzero(source), product_of_nonzero(target)) : 0;
  return target;
}

/// Resolves 0, which copies a dim, and -1, which takes what is left. An entry that is read at run
/// time may turn out to be either, so the choice is spelled as arithmetic.
Shape resolve_target(Builder& builder, const Shape& source, Shape target) {
  const Dim total = element_count(source);
  const auto marked = std::count(target.begin(), target.end(), Dim(-1));
  if (marked > 1) throw InputError("the shape {} has more than one -1", to_string(target));
  if (total == 0) return empty_target(source, std::move(target));

  std::vector<Dim> is_inferred(target.size(), 0);
  for (size_t axis = 0; axis < target.size(); ++axis) {
    Dim& dim = target[axis];
    const Dim copied = axis < source.size() ? source[axis] : 0;
    if (dim == -1) {
      is_inferred[axis] = dim = 1;
    } else if (dim == 0) {
      dim = copied;
    } else if (may_be_marker(dim)) {
      builder.require_at_least(dim, marked == 1 ? 0 : -1);
      const Dim magnitude = max(dim, -dim);
      if (marked == 0) is_inferred[axis] = is_negative(dim);
      dim = builder.shorten(max(magnitude, (1 - min(magnitude, 1)) * min(total, 1) * copied));
    } else {
      builder.require_at_least(dim, 0);
    }
  }
  const Dim known = element_count(target);
  const Dim rest = exact_quotient(total, known).value_or(floor_div(total, known));
  for (size_t axis = 0; axis < target.size(); ++axis) {
    if (is_inferred[axis] == 1) {
      target[axis] = rest;
    } else if (is_inferred[axis] != 0) {
      target[axis] = builder.shorten(max(target[axis] + is_inferred[axis] * (rest - 1), 0));
    }
  }
  return target;
}

void lower_reshape(OpContext& op) {
  const Value x = op.tensor(0);
  op.set(reshape(x, resolve_target(op.builder(), x.shape(), op.dims(1, "shape"))));
}

/// Of the listed axes, or of all if there is no list, those that are 1 go. For an unknown dim,
/// Paddle declares that a listed one goes and that any other stays; its kernel looks at the size.
void lower_squeeze(OpContext& op) {
  const Value x = op.tensor(0);
  const std::vector<int64_t> axes = op.integers(1, "axis");
  if (x.rank() == 0) return op.set(x);
  op.doubt_declared_shapes();

  std::vector<bool> listed(x.rank(), axes.empty());
  for (const int64_t axis : axes) listed[normalize_axis(axis, x.rank())] = true;
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim dim = x.dim(axis);
    const std::string subject =
        fmt::format("whether axis {} is 1, as the rank depends on it", axis);
    if (!listed[axis] || !op.guess_equal(dim, 1, !axes.empty(), subject)) shape.push_back(dim);
  }
  op.set(reshape(x, shape));
}

void lower_unsqueeze(OpContext& op) {
  Value x = op.tensor(0);
  for (const int64_t axis : op.integers(1, "axis")) x = insert_axis(x, axis);
  op.set(x);
}

void lower_flatten(OpContext& op) {
  const Value x = op.tensor(0);
  if (x.rank() == 0) return op.set(reshape(x, {1}));
  const int first = normalize_axis(op.attributes().integer("start_axis", 1), x.rank());
  const int last = normalize_axis(op.attributes().integer("stop_axis", 1), x.rank());
  if (first > last) throw InputError("start_axis {} is after stop_axis {}", first, last);
  const Shape shape = x.shape();
  op.set(reshape(x, joined({dims_between(shape, 0, first),
                            {element_count(dims_between(shape, first, last + 1))},
                            dims_between(shape, last + 1, x.rank())})));
}

}  // namespace

void add_reshaping_ops(OpTable& table) {
  table.add("reshape", lower_reshape);
  table.add("squeeze", lower_squeeze);
  table.add("unsqueeze", lower_unsqueeze);
  table.add("flatten", lower_flatten);
}

}  // namespace graphc::movement
