#include "ops/lowering/tensor_list.h"

#include <algorithm>
#include <utility>

#include "ops/formulas.h"
#include "ops/movement/axes.h"

namespace graphc {
namespace {

using namespace movement;

constexpr int size_column = 0;
constexpr int rank_column = 1;
constexpr int first_dim_column = 2;
constexpr int highest_rank = 9;  // Paddle's own limit.
constexpr int column_count = first_dim_column + highest_rank;

Value row_of(Value x) {
  if (x.rank() > highest_rank) unsupported("an element has too many dims");
  Shape row = joined({{element_count(x.shape()), x.rank()}, x.shape()});
  row.resize(column_count, 1);
  return insert_axis(size_vector(x.builder(), row), 0);
}

Dim size_from(Value scalar) { return max(scalar.builder().contents(scalar).front(), 0); }

Value range_of(Value x, const Dim& first, const Dim& end) {
  return slice(x, 0, first, end - first);
}

}  // namespace

void ListFacts::learn(const ResultType& x) {
  if (!dtype) {
    dtype = x.dtype;
    dims = x.dims;
  }
  if (dtype != x.dtype) unsupported("the elements of a list differ in dtype");
  if (dims.size() != x.dims.size()) ranks_differ = true;
  if (ranks_differ) dims.clear();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != x.dims[axis]) dims[axis].reset();
  }
}

Tensors TensorList::empty(Builder& builder, DType dtype) {
  const Value elements = integer_constant(builder, dtype, 0, {0});
  return {elements, integer_constant(builder, DType::i64, 0, {0, column_count})};
}

TensorList::TensorList(const Tensors& parts, ListFacts facts) : facts_(std::move(facts)) {
  if (parts.size() != 2 || parts[0].rank() != 1 || parts[1].rank() != 2) {
    unsupported("its list comes from an op that graphc cannot compute");
  }
  // The dtype that a list is declared with may be a guess, but the list is then still empty.
  elements_ = cast(parts[0], facts_.dtype.value_or(parts[0].dtype()));
  rows_ = parts[1];
}

int TensorList::rank_or(int declared_rank) const {
  const bool is_known = facts_.dtype && !facts_.ranks_differ;
  const int rank = is_known ? static_cast<int>(facts_.dims.size()) : declared_rank;
  if (rank < 0 || rank > highest_rank) unsupported("the rank of its elements is not known");
  return rank;
}

std::optional<Dim> TensorList::common_dim(int axis) const {
  return axis < std::ssize(facts_.dims) ? facts_.dims[axis] : std::nullopt;
}

Value TensorList::column(int index) const { return pick(rows_, 1, index); }

Value TensorList::extents(int axis) const { return column(first_dim_column + axis); }

Dim TensorList::offset_of(const Dim& index) const {
  if (index == 0) return 0;
  if (index == length()) return elements_.dim(0);
  const auto is_known = [](const std::optional<Dim>& dim) { return dim.has_value(); };
  if (!facts_.dtype || facts_.ranks_differ || !std::ranges::all_of(facts_.dims, is_known)) {
    return size_from(sum_of_all(range_of(column(size_column), 0, index)));
  }
  Dim offset = index;
  for (const std::optional<Dim>& dim : facts_.dims) offset = offset * dim.value_or(0);
  return offset;
}

Value TensorList::read(const Dim& index, int declared_rank) const {
  Builder& builder = rows_.builder();
  const int rank = rank_or(declared_rank);
  const auto entry = [&](int column) { return builder.contents(pick(rows_, 0, index))[column]; };
  if (facts_.ranks_differ) builder.require_equal(entry(rank_column), rank);
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) {
    const std::optional<Dim> known = common_dim(axis);
    shape.push_back(known ? *known : max(entry(first_dim_column + axis), 0));
  }
  return reshape(slice(elements_, 0, offset_of(index), element_count(shape)), shape);
}

TensorList TensorList::between(const Dim& first, const Dim& end) const {
  const Dim start = offset_of(first);
  const Value elements = range_of(elements_, start, offset_of(end));
  return {{elements, range_of(rows_, first, end)}, facts_};
}

TensorList TensorList::spliced(const Dim& first, const Dim& end, const Tensors& inserted) const {
  const TensorList before = between(0, first);
  const TensorList after = between(end, length());
  Tensors elements = {before.elements_};
  Tensors rows = {before.rows_};
  for (const Value x : inserted) {
    elements.push_back(flatten(x));
    rows.push_back(row_of(x));
  }
  elements.push_back(after.elements_);
  rows.push_back(after.rows_);
  return {{concat(elements, 0), concat(rows, 0)}, facts_};
}

Dim TensorList::same_in_all(int index) const {
  Builder& builder = rows_.builder();
  const Dim least = builder.contents(reduce(Prim::reduce_min, rows_, {0}, false))[index];
  builder.require_equal(least,
                        builder.contents(reduce(Prim::reduce_max, rows_, {0}, false))[index]);
  return max(least, 0);
}

Shape TensorList::common_shape(int rank, int free_axis) const {
  Builder& builder = rows_.builder();
  builder.require_at_least(length(), 1);
  if (facts_.ranks_differ) builder.require_equal(same_in_all(rank_column), rank);
  Shape shape(rank);
  for (int axis = 0; axis < rank; ++axis) {
    const std::optional<Dim> known = common_dim(axis);
    if (axis != free_axis) shape[axis] = known ? *known : same_in_all(first_dim_column + axis);
  }
  return shape;
}

Value TensorList::stacked(int64_t axis, int declared_rank) const {
  const Shape shape = common_shape(rank_or(declared_rank - 1), -1);
  return move_axis(reshape(elements_, joined({{length()}, shape})), 0, axis);
}

Value TensorList::concatenated(int64_t any_axis, int declared_rank) const {
  const int rank = rank_or(declared_rank);
  const int axis = normalize_axis(any_axis, rank);
  Shape shape = common_shape(rank, axis);
  if (const std::optional<Dim> extent = common_dim(axis)) {
    return reshape(stacked(axis, rank + 1), with_dim(shape, axis, length() * *extent));
  }
  const Value lengths = extents(axis);
  shape[axis] = size_from(sum_of_all(lengths));
  const Dim outer = element_count(dims_between(shape, 0, axis));
  if (outer == 1) return reshape(elements_, shape);

  // Each position on the axis finds the element that it belongs to, and where that one starts.
  Builder& builder = rows_.builder();
  const Value ends = scan(Prim::scan_sum, lengths, 0);
  const Value position = iota(builder, {shape[axis]}, 0);
  const Value has_ended = ends <= insert_axis(position, 1);
  const Value start = sum_of(select(has_ended, lengths, 0), {1}, false);
  const Value owner = sum_of(cast(has_ended, DType::i64), {1}, false);
  const Value own_length = take(lengths, 0, owner);
  const Value earlier = start * size_value(builder, outer);
  const Value within = positions(builder, outer, 0, 2) * own_length;
  const Value row_start = earlier + within;
  const Value source = row_start + (position - start);
  const Dim inner = element_count(dims_between(shape, axis + 1, rank));
  return reshape(take(reshape(elements_, {outer * shape[axis], inner}), 0, source), shape);
}

}  // namespace graphc
