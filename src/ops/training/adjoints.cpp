#include "ops/training/adjoints.h"

#include <algorithm>

#include "support/error.h"

namespace graphc::training {

void set_if_wanted(OpContext& op, size_t result, const std::function<Value()>& gradient) {
  if (op.has_result(result)) op.set(result, gradient());
}

Value count_like(Value like, const Dim& count) {
  return cast(size_value(like.builder(), count), compute_dtype(like.dtype()));
}

Shape collapsed(Shape shape, const Axes& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

Value ungather(Value dy, const std::vector<GatherIndex>& index_per_axis, const Shape& table) {
  if (index_per_axis.size() != table.size()) throw InputError("the indices do not suit the table");

  // The indexed axes of the table come first, then the axes of `dy`.
  Shape space;
  for (size_t axis = 0; axis < table.size(); ++axis) {
    if (index_per_axis[axis].indices) space.push_back(table[axis]);
  }
  const auto indexed = static_cast<int64_t>(space.size());
  for (const Dim& extent : dy.shape()) space.push_back(extent);

  Value terms = broadcast_to(dy, space);
  Axes order;
  int64_t next_indexed = 0;
  for (const GatherIndex& index : index_per_axis) {
    order.push_back(index.indices ? next_indexed++ : indexed + index.result_axis);
    if (!index.indices) continue;
    const Value position = iota(dy.builder(), space, order.back());
    terms = only_where(equal(position, cast(index.indices, DType::i64)), terms);
  }

  Axes summed;
  for (const int64_t axis : axis_range(indexed, indexed + dy.rank())) {
    if (std::ranges::find(order, axis) == order.end()) summed.push_back(axis);
  }
  order.insert(order.end(), summed.begin(), summed.end());
  return reshape(transpose(reduce(Prim::reduce_sum, terms, summed, true), order), table);
}

std::vector<GatherIndex> indexed_on(int rank, int axis, Value indices) {
  std::vector<GatherIndex> index_per_axis;
  index_per_axis.reserve(rank);
  for (int other = 0; other < rank; ++other) {
    index_per_axis.push_back(other == axis ? GatherIndex(indices) : GatherIndex(other));
  }
  return index_per_axis;
}

Value wrap_negative(Value indices, const Dim& extent) {
  const Value wide = cast(indices, DType::i64);
  return select(wide < 0, wide + size_value(wide.builder(), extent), wide);
}

}  // namespace graphc::training
