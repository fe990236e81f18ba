#include <algorithm>
#include <numeric>

#include "graph/values.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Wider concatenations become trees, which fusion can cut to fit a kernel's parameters.
constexpr size_t widest_concat = 32;

/// Whether every element is the same, so that moving them changes only the shape.
bool is_uniform(Value x) { return x.node().prim == Prim::constant || x.node().prim == Prim::size; }

/// Adds `node`, which moves the elements of its first operand.
Value add_movement(Builder& builder, Node node) {
  const Value x(builder, node.operands[0]);
  const Value moved = builder.add(std::move(node));
  if (!is_uniform(x)) return moved;
  Node uniform = x.node();
  uniform.shape = moved.shape();
  return builder.add(std::move(uniform));
}

/// The operand of `x` if `x` is a `prim`.
Value operand_if(Prim prim, Value x) {
  return x.node().prim == prim ? Value(x.builder(), x.node().operands[0]) : Value();
}

Dim checked_extent(Builder& builder, const Dim& dim) {
  if (dim.is_constant() && dim.constant() < 0) {
    throw InputError("a dim would be {}", dim.constant());
  }
  builder.require_at_least(dim, 0);
  return builder.shorten(dim);
}

Shape checked_shape(Builder& builder, Shape shape) {
  for (Dim& dim : shape) dim = checked_extent(builder, dim);
  return shape;
}

/// Requires the indices start, start + step, ... (`count` of them) to lie below `extent`.
void require_within(Builder& builder, const Dim& start, const Dim& count, int64_t step,
                    const Dim& extent) {
  if (count == 0) return;
  const Dim last = start + (count - 1) * step;
  // An empty range may start anywhere.
  const Dim any = min(count, 1);
  for (const Dim& margin : {step > 0 ? start : last, extent - 1 - (step > 0 ? last : start)}) {
    if (margin.is_constant() && count.is_constant() && margin.constant() < 0) {
      throw InputError("the indices {} to {} do not fit an axis of {}", to_string(start),
                       to_string(last), to_string(extent));
    }
    if (!provably_at_least(margin, 0)) builder.require_at_least(margin * any, 0);
  }
}

Value concat_tree(const std::vector<Value>& parts, int axis) {
  std::vector<Value> branches;
  for (size_t first = 0; first < parts.size(); first += widest_concat) {
    const auto begin = parts.begin() + static_cast<ptrdiff_t>(first);
    const auto count = static_cast<ptrdiff_t>(std::min(widest_concat, parts.size() - first));
    branches.push_back(concat({begin, begin + count}, axis));
  }
  return concat(branches, axis);
}

}  // namespace

int normalize_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw InputError("axis {} does not exist in a tensor of rank {}", axis, rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Value reshape(Value x, Shape shape) {
  if (x.node().shape == shape) return x;
  Builder& builder = x.builder();
  const Dim from = element_count(x.shape());
  const Dim to = element_count(shape);
  if (from != to && (from - to).is_constant()) {
    throw InputError("cannot reshape {} to {}", to_string(x.shape()), to_string(shape));
  }
  shape = checked_shape(builder, std::move(shape));
  builder.require_equal(from, to);
  if (const Value inner = operand_if(Prim::reshape, x)) x = inner;
  if (x.node().shape == shape) return x;
  return add_movement(builder, {Prim::reshape, x.dtype(), std::move(shape), {x.id()}});
}

Shape broadcast_shapes(Builder& builder, const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    Dim& dim = shape[shape.size() - shorter.size() + i];
    try {
      dim = builder.broadcast_dim(dim, shorter[i]);
    } catch (const InputError&) {
      throw InputError("the shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
  }
  return shape;
}

Value broadcast_to(Value x, Shape shape) {
  if (x.node().shape == shape) return x;
  Builder& builder = x.builder();
  Shape from = x.shape();
  const auto misfit = [&] {
    return InputError("cannot broadcast {} to {}", to_string(x.shape()), to_string(shape));
  };
  if (from.size() > shape.size()) throw misfit();
  shape = checked_shape(builder, std::move(shape));
  from.insert(from.begin(), shape.size() - from.size(), 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (from[axis] == 1 || from[axis] == shape[axis]) continue;
    if (from[axis].is_constant() && shape[axis].is_constant()) throw misfit();
    builder.require_equal(builder.broadcast_dim(from[axis], shape[axis]), shape[axis]);
    if (from[axis].is_constant() || shape[axis] == 1) from[axis] = shape[axis];
  }

  x = reshape(x, from);
  if (from == shape) return x;
  if (const Value inner = operand_if(Prim::broadcast, x)) x = inner;
  return add_movement(builder, {Prim::broadcast, x.dtype(), std::move(shape), {x.id()}});
}

Value transpose(Value x, const std::vector<int64_t>& permutation) {
  std::vector<int64_t> axes;
  for (const int64_t axis : permutation) axes.push_back(normalize_axis(axis, x.rank()));
  std::vector<int64_t> identity(x.rank());
  std::iota(identity.begin(), identity.end(), 0);
  if (!std::is_permutation(axes.begin(), axes.end(), identity.begin(), identity.end())) {
    throw InputError("{} is no permutation of {} axes", format_dims(permutation), x.rank());
  }
  if (const Value inner = operand_if(Prim::transpose, x)) {
    for (int64_t& axis : axes) axis = x.node().ints[axis];
    x = inner;
  }

  Shape shape;
  std::vector<int64_t> moved;
  for (const int64_t axis : axes) {
    shape.push_back(x.dim(axis));
    if (shape.back() != 1) moved.push_back(axis);
  }
  if (std::is_sorted(moved.begin(), moved.end())) return reshape(x, std::move(shape));
  return add_movement(x.builder(), {Prim::transpose, x.dtype(), shape, {x.id()}, std::move(axes)});
}

Value slice(Value x, int64_t axis, const Dim& start, const Dim& count, int64_t step) {
  Builder& builder = x.builder();
  const int position = normalize_axis(axis, x.rank());
  if (step == 0) throw InputError("a slice's step is 0");
  if (count == 1 || count == 0) step = 1;
  if (start == 0 && step == 1 && count == x.dim(position)) return x;
  const Dim extent = checked_extent(builder, count);
  require_within(builder, start, count, step, x.dim(position));

  Node node = x.node();
  if (node.prim != Prim::slice) {
    node = {Prim::slice, node.dtype, node.shape, {x.id()}};
    node.ints.assign(x.rank(), 1);
    node.dims.assign(x.rank(), 0);
  }
  node.shape[position] = extent;
  node.dims[position] = builder.shorten(node.dims[position] + start * node.ints[position]);
  node.ints[position] = (Dim(node.ints[position]) * step).constant();
  return add_movement(builder, std::move(node));
}

Value insert(Value background, Value patch, std::vector<Dim> starts, std::vector<int64_t> steps) {
  Builder& builder = background.builder();
  const auto rank = static_cast<size_t>(background.rank());
  if (patch.node().shape.size() != rank || starts.size() != rank || steps.size() != rank) {
    throw InputError("cannot insert {} into {}", to_string(patch.shape()),
                     to_string(background.shape()));
  }
  for (int axis = 0; axis < background.rank(); ++axis) {
    if (patch.dim(axis) == 1) steps[axis] = 1;
    require_within(builder, starts[axis], patch.dim(axis), steps[axis], background.dim(axis));
    starts[axis] = builder.shorten(starts[axis]);
  }
  if (element_count(patch.shape()) == 0) return background;
  if (patch.shape() == background.shape() && patch.dtype() == background.dtype()) return patch;
  return builder.add({Prim::insert,
                      background.dtype(),
                      background.shape(),
                      {background.id(), patch.id()},
                      std::move(steps),
                      std::move(starts)});
}

Value pad(Value x, const std::vector<Dim>& before, const std::vector<Dim>& after, Operand fill) {
  Shape shape = x.shape();
  if (before.size() != shape.size() || after.size() != shape.size()) {
    throw InputError("a padding needs two amounts for each of {} axes", shape.size());
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = before[axis] + shape[axis] + after[axis];
  }
  const Value filler = cast(fill.as_value(x.builder(), x.dtype()), x.dtype());
  return insert(broadcast_to(filler, shape), x, before, std::vector<int64_t>(shape.size(), 1));
}

Value concat(const std::vector<Value>& parts, int64_t axis) {
  if (parts.empty()) throw InputError("there is nothing to concatenate");
  Builder& builder = parts[0].builder();
  const int position = normalize_axis(axis, parts[0].rank());
  if (parts.size() > widest_concat) return concat_tree(parts, position);

  Shape shape = parts[0].shape();
  Dim total;
  for (const Value part : parts) {
    try {
      if (part.rank() != parts[0].rank()) throw InputError("the ranks differ");
      for (int other = 0; other < part.rank(); ++other) {
        if (other != position) shape[other] = builder.require_equal(shape[other], part.dim(other));
      }
    } catch (const InputError& error) {
      throw InputError("cannot concatenate {} and {} on axis {}: {}", to_string(parts[0].shape()),
                       to_string(part.shape()), axis, error.what());
    }
    total = total + part.dim(position);
  }

  Node node{Prim::concat, parts[0].dtype(), {}, {}, {position}};
  for (const Value part : parts) {
    shape[position] = part.dim(position);
    if (shape[position] != 0) node.operands.push_back(reshape(part, shape).id());
  }
  if (node.operands.empty()) return reshape(parts[0], shape);
  if (node.operands.size() == 1) return {builder, node.operands[0]};
  shape[position] = builder.shorten(total);
  node.shape = std::move(shape);
  return builder.add(std::move(node));
}

Value window(Value x, int64_t axis, const Dim& count, const Dim& size, int64_t stride,
             int64_t dilation) {
  Builder& builder = x.builder();
  const int position = normalize_axis(axis, x.rank());
  if (stride < 1 || dilation < 1) throw InputError("a stride or a dilation is not positive");
  Shape shape = x.shape();
  shape[position] = checked_extent(builder, count);
  shape.push_back(checked_extent(builder, size));
  if (size == 1) return reshape(slice(x, position, 0, count, stride), std::move(shape));

  require_within(builder, 0, count, stride, x.dim(position) - (size - 1) * dilation);
  return add_movement(
      builder, {Prim::window, x.dtype(), std::move(shape), {x.id()}, {position, stride, dilation}});
}

Value gather(Value table, const std::vector<GatherIndex>& index_per_axis, Shape shape) {
  Builder& builder = table.builder();
  if (index_per_axis.size() != table.node().shape.size()) {
    throw InputError("a gather needs an index for each axis of {}", to_string(table.shape()));
  }
  Node node{Prim::gather, table.dtype(), checked_shape(builder, std::move(shape)), {table.id()}};
  for (int axis = 0; axis < table.rank(); ++axis) {
    const GatherIndex& index = index_per_axis[axis];
    if (!index.indices) {
      node.ints.push_back(normalize_axis(index.result_axis, static_cast<int>(node.shape.size())));
      builder.require_at_least(table.dim(axis), node.shape[node.ints.back()]);
      continue;
    }
    // Clamping needs something to clamp to.
    builder.require_at_least(table.dim(axis), min(element_count(node.shape), 1));
    const bool narrow = is_integer(index.indices.dtype()) && dtype_size(index.indices.dtype()) < 4;
    const Value indices = narrow ? cast(index.indices, DType::i32) : index.indices;
    node.ints.push_back(-1);
    node.operands.push_back(broadcast_to(indices, node.shape).id());
  }
  return add_movement(builder, std::move(node));
}

}  // namespace graphc
