#include "ops/movement/axes.h"
#include "ops/movement/families.h"
#include "ops/movement/scattering.h"

namespace graphc::movement {
namespace {

Value index_operand(const OpContext& op, size_t operand) {
  const Value indices = op.tensor(operand);
  if (indices.dtype() == DType::i32 || indices.dtype() == DType::i64) return indices;
  if (is_integer(indices.dtype())) return cast(indices, DType::i32);
  throw InputError("indices cannot be {}", dtype_name(indices.dtype()));
}

/// Takes a scalar or a vector of indices. Known indices become slices where that is an affine
/// read, or where it lets shape arithmetic fold.
Value select_positions(const OpContext& op, Value x, int64_t axis, Value indices) {
  Builder& builder = x.builder();
  const Dim extent = x.dim(axis);
  const auto known = builder.known_contents(indices);
  if (!known || known->empty() || (known->size() > 1 && !builder.known_contents(x))) {
    return take(x, axis, signed_index(op, indices, extent));
  }
  Tensors layers;
  for (const Dim& position : *known) {
    layers.push_back(pick(x, axis, checked_position(builder, position, extent)));
  }
  return indices.rank() == 0 ? layers.front() : stack(layers, axis);
}

void lower_gather(OpContext& op) {
  Value indices = index_operand(op, 1);
  if (indices.rank() == 2) indices = reshape(indices, {indices.dim(0)});
  if (indices.rank() > 1) unsupported("indices of more than two dims");
  op.set(select_positions(op, op.tensor(0), op.integer(2, "axis", 0), indices));
}

void lower_index_select(OpContext& op) {
  const Value indices = index_operand(op, 1);
  const Value list = reshape(indices, {with_leading_axes(indices, 1).dim(0)});
  op.set(select_positions(op, op.tensor(0), op.attributes().integer("axis", 0), list));
}

void lower_gather_nd(OpContext& op) {
  const Value x = op.tensor(0);
  const Value indices = index_operand(op, 1);
  if (!indices.dim(-1).is_constant()) unsupported("the length of an index is not known");
  if (indices.dim(-1).constant() > x.rank()) throw InputError("an index is longer than the rank");
  const int depth = static_cast<int>(indices.dim(-1).constant());
  const int batch_rank = indices.rank() - 1;
  const Shape shape = joined(
      {dims_between(indices.shape(), 0, batch_rank), dims_between(x.shape(), depth, x.rank())});

  std::vector<GatherIndex> sources;
  for (int axis = 0; axis < depth; ++axis) {
    const Value index = signed_index(op, pick(indices, -1, axis), x.dim(axis));
    sources.emplace_back(with_trailing_axes(index, static_cast<int>(shape.size())));
  }
  for (int axis = depth; axis < x.rank(); ++axis) sources.emplace_back(batch_rank + axis - depth);
  op.set(gather(x, sources, shape));
}

/// The result has the shape of the indices, which may cover only the start of the other axes.
Value take_along_axis(Value x, int64_t axis, Value indices) {
  require_rank(indices, x.rank(), "the indices");
  if (x.rank() == 0) return x;
  const int taken = normalize_axis(axis, x.rank());
  for (int other = 0; other < x.rank(); ++other) {
    if (other != taken) x = slice(x, other, 0, indices.dim(other));
  }
  std::vector<GatherIndex> sources = same_axes(x.rank());
  sources[taken] = indices;
  return gather(x, sources, indices.shape());
}

void lower_take_along_axis(OpContext& op) {
  const Value x = op.tensor(0);
  const int64_t axis = op.attributes().integer("axis");
  const Dim extent = x.rank() == 0 ? 1 : x.dim(axis);
  op.set(take_along_axis(x, axis, signed_index(op, index_operand(op, 1), extent)));
}

void lower_index_sample(OpContext& op) {
  const Value x = op.tensor(0);
  op.set(take_along_axis(x, 1, checked_index(index_operand(op, 1), x.dim(1))));
}

void lower_embedding(OpContext& op) {
  const Value ids = index_operand(op, 0);
  const Value table = op.tensor(1);
  require_rank(table, 2, "the table");
  const int64_t padding = op.attributes().integer("padding_idx", -1);
  if (padding == -1) return op.set(take(table, 0, checked_index(ids, table.dim(0))));
  // The padding need not be a row of the table.
  const Value is_padding = equal(ids, padding);
  const Value rows = take(table, 0, checked_index(select(is_padding, 0, ids), table.dim(0)));
  op.set(select(insert_axis(is_padding, -1), 0, rows));
}

void lower_one_hot(OpContext& op) {
  Value ids = index_operand(op, 0);
  const Shape depth = op.dims(1, "num_classes");
  require_count(depth.size(), 1, "number of classes");
  if (!op.attributes().flag("allow_out_of_range")) ids = checked_index(ids, depth.front());
  const Value classes = iota(op.builder(), depth, 0);
  op.set(equal(insert_axis(ids, -1), cast(classes, ids.dtype())));
}

/// Row i of the result is row i of the candidate that index i names.
void lower_multiplex(OpContext& op) {
  const Tensors candidates = op.tensors(0);
  if (candidates.empty()) throw InputError("there are no candidates");
  const Value indices = checked_index(index_operand(op, 1), std::ssize(candidates));
  const Dim rows = indices.dim(0);
  const Value choice = with_trailing_axes(reshape(indices, {rows}), candidates.front().rank());
  Value result = slice(candidates.front(), 0, 0, rows);
  for (size_t i = 1; i < candidates.size(); ++i) {
    result = select(equal(choice, i), slice(candidates[i], 0, 0, rows), result);
  }
  op.set(result);
}

void lower_sequence_mask(OpContext& op) {
  Builder& builder = op.builder();
  const Value lengths = op.tensor(0);
  const Shape given = op.dims(1, "max_len");
  require_count(given.size(), 1, "length");
  Dim width = given.front();
  if (provably_at_least(-1, width)) {
    const Value flat = reshape(cast(lengths, DType::i64), {element_count(lengths.shape())});
    width = max(builder.contents(reduce(Prim::reduce_max, flat, {0}, true)).front(), 0);
  }
  builder.require_at_least(width, 0);
  op.set(cast(iota(builder, {width}, 0), lengths.dtype()) < insert_axis(lengths, -1));
}

void lower_masked_fill(OpContext& op) {
  const Value x = op.tensor(0);
  Value fill = cast(op.tensor(2), x.dtype());
  if (element_count(fill.shape()) == 1) fill = reshape(fill, {});
  op.set(select(cast(op.tensor(1), DType::boolean), fill, x));
}

}  // namespace

void add_indexing_ops(OpTable& table) {
  table.add("gather", lower_gather);
  table.add("gather_nd", lower_gather_nd);
  table.add("index_select", lower_index_select);
  table.add("index_sample", lower_index_sample);
  table.add("take_along_axis", lower_take_along_axis);
  table.add("embedding", lower_embedding);
  table.add("one_hot", lower_one_hot);
  table.add("multiplex", lower_multiplex);
  table.add("sequence_mask", lower_sequence_mask);
  table.add("masked_fill", lower_masked_fill);
}

}  // namespace graphc::movement
