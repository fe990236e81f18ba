// Sorts, and what is read off sorted lines: the largest elements, medians and modes.

#include <algorithm>

#include "graph/indexing.h"
#include "ops/host/host_step.h"
#include "ops/math/math_ops.h"
#include "ops/movement/axes.h"

namespace graphc {
namespace {

using namespace movement;

void keep_with_indices(OpContext& op, const Shape& shape) {
  const Value x = op.tensor(0);
  keep_for_host(op, {x}, {ResultType::of(x.dtype(), shape), ResultType::of(DType::i64, shape)});
}

/// Gives the places from `first` up to `end` of each sorted line, as results of `shape`.
void set_sorted(OpContext& op, bool descending, const Dim& first, const Dim& end,
                const Shape& shape) {
  if (op.is_filtered_out()) return keep_with_indices(op, shape);
  const Value x = with_leading_axes(op.tensor(0), 1);
  const int axis = normalize_axis(op.attributes().integer("axis", -1), x.rank());
  const Value lines = move_axis(x, axis, -1);
  const Value rows = reshape(lines, {element_count(with_dim(x.shape(), axis, 1)), x.dim(axis)});
  const Value positions = slice(sorted_positions(rows, end, descending), 1, first, end - first);
  const auto laid_out = [&](Value sorted) {
    const Value unfolded = reshape(sorted, with_dim(lines.shape(), -1, end - first));
    return reshape(move_axis(unfolded, -1, axis), shape);
  };
  op.doubt_declared_shapes();
  op.set_despite_declaration(0, laid_out(gather(rows, {0, positions}, positions.shape())));
  op.set_despite_declaration(1, laid_out(positions));
}

void lower_argsort(OpContext& op) {
  const Value x = op.tensor(0);
  const Dim length = x.rank() == 0 ? 1 : x.dim(op.attributes().integer("axis", -1));
  set_sorted(op, op.attributes().flag("descending"), 0, length, x.shape());
}

/// Host code takes k from the shape of the results.
void lower_topk(OpContext& op) {
  const Value x = op.tensor(0);
  if (x.rank() == 0) return set_sorted(op, false, 0, 1, {});
  const Shape k = op.dims(1, "k");
  require_count(k.size(), 1, "value of k");
  const int64_t axis = op.attributes().integer("axis", -1);
  op.builder().require_at_least(k.front(), 0);
  op.builder().require_at_least(x.dim(axis), k.front());
  set_sorted(op, op.attributes().flag("largest", true), 0, k.front(),
             with_dim(x.shape(), axis, k.front()));
}

void lower_kthvalue(OpContext& op) {
  Shape shape = op.tensor(0).shape();
  if (!shape.empty()) {
    const int axis = normalize_axis(op.attributes().integer("axis", -1), op.tensor(0).rank());
    shape[axis] = 1;
    if (!op.attributes().flag("keepdim")) shape.erase(shape.begin() + axis);
  }
  const int64_t k = op.attributes().integer("k", 1);
  if (k < 1) throw InputError("'k' must be positive");
  set_sorted(op, false, k - 1, k, shape);
}

/// The first operand as a matrix, with a line for each element of the result.
struct Lines {
  Value values;
  Shape result_shape;
};

Lines lines_of(const OpContext& op) {
  const Value x = op.tensor(0);
  const Axes axes = reduction_axes(x, op.attributes().integers("axis"));
  Axes order;
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool is_kept = std::ranges::find(axes, axis) == axes.end();
    if (is_kept) order.push_back(axis);
    if (is_kept || op.attributes().flag("keepdim")) shape.push_back(is_kept ? x.dim(axis) : 1);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  const Dim length = reduced_count(x, axes);
  op.builder().require_at_least(length, 1);
  return {reshape(transpose(x, order), {element_count(shape), length}), shape};
}

/// NaN is the largest number, and equal values keep their order.
struct Sorted {
  explicit Sorted(Value lines)
      : positions(sorted_positions(lines, lines.dim(1), false)),
        values(gather(lines, {0, positions}, lines.shape())) {}

  Value positions;
  Value values;
};

/// `place` is a column.
Value at_place(Value lines, Value place) { return gather(lines, {0, place}, {lines.dim(0), 1}); }

void lower_median(OpContext& op, bool skips_nan) {
  const Lines lines = lines_of(op);
  const Sorted sorted(lines.values);
  // NaNs are sorted last, so the first of them comes right after the numbers.
  const Value numbers = sum_of(cast(~is_nan(lines.values), DType::i64), {1});
  const Value length = size_value(op.builder(), lines.values.dim(1));
  const Value gives_nan = skips_nan ? equal(numbers, 0) : numbers < length;
  const Value lower = select(gives_nan, numbers, (numbers - 1) / 2);
  const Value upper = select(gives_nan, numbers, numbers / 2);

  Value median = at_place(sorted.values, lower);
  if (op.attributes().text("mode", "avg") == "avg") {
    const Value mean = (median + at_place(sorted.values, upper)) / 2;
    median = select(equal(lower, upper), widen(median), mean);
  } else {
    Value position = at_place(sorted.positions, lower);
    if (skips_nan) position = select(gives_nan, -1, position);
    op.set(1, reshape(position, lines.result_shape));
  }
  op.set(reshape(median, lines.result_shape));
}

/// Of values that are equally frequent the least wins, and its position is its last.
void lower_mode(OpContext& op) {
  const Lines lines = lines_of(op);
  const Sorted sorted(lines.values);
  const Dim length = lines.values.dim(1);
  const Value previous = slice(pad_axis(sorted.values, 1, 1, 0, 0), 1, 0, length);
  const Value place = iota(op.builder(), lines.values.shape(), 1);
  const Value starts = select(not_equal(sorted.values, previous), place, 0);
  const Value repeats = place - scan(Prim::scan_max, starts, 1);
  const Value best = first_index_of(repeats, reduce(Prim::reduce_max, repeats, {1}, true), 1);
  op.set(reshape(at_place(sorted.values, best), lines.result_shape));
  op.set(1, reshape(at_place(sorted.positions, best), lines.result_shape));
}

}  // namespace

void add_order_statistics(OpTable& table) {
  table.add("topk", lower_topk);
  table.add("argsort", lower_argsort);
  table.add("kthvalue", lower_kthvalue);
  table.add("median", [](OpContext& op) { lower_median(op, false); });
  table.add("nanmedian", [](OpContext& op) { lower_median(op, true); });
  table.add("mode", lower_mode);
}

}  // namespace graphc
