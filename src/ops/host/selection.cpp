#include <cmath>
#include <cstdint>

#include "graph/indexing.h"
#include "ops/families.h"
#include "ops/host/host_step.h"

// Ops that find or choose elements by their values.
namespace graphc {
namespace {

void lower_searchsorted(OpContext& op) {
  const DType dtype = op.attributes().flag("out_int32") ? DType::i32 : DType::i64;
  const Value sequences = op.tensor(0);
  const Value values = op.tensor(1);
  if (op.is_filtered_out() || sequences.dtype() != values.dtype() || sequences.rank() == 0 ||
      (sequences.rank() > 1 && sequences.rank() != values.rank())) {
    return keep_for_host(op, all_inputs(op), {ResultType::of(dtype, values.shape())});
  }
  const Dim length = sequences.dim(-1);
  op.builder().require_at_least(INT32_MAX, length);
  Dim rows = 1;
  for (int axis = 0; axis + 1 < sequences.rank(); ++axis)
    rows = rows * op.builder().require_equal(sequences.dim(axis), values.dim(axis));
  const Dim count = sequences.rank() == 1 ? element_count(values.shape()) : values.dim(-1);
  const auto as_keys = [&](Value x, const Dim& width) {
    return cast(as_ordered_integers(reshape(x, {rows, width})), DType::i64);
  };
  const bool after_equals = op.attributes().flag("right");
  const Value sought = as_keys(values, count);
  const Value places = count_less(as_keys(sequences, length), after_equals ? sought + 1 : sought);
  // Paddle puts whatever is not finite at the end, even -inf.
  const Value is_placed = is_float(values.dtype())
                              ? unary(Prim::abs, reshape(values, sought.shape())) < HUGE_VAL
                              : sought <= INT64_MAX - (after_equals ? 1 : 0);
  const Value end = cast(size_value(op.builder(), length), DType::i32);
  op.set(reshape(select(is_placed, places, end), values.shape()));
}

void lower_nonzero(OpContext& op) {
  const Value x = op.tensor(0);
  keep_for_host(op, {x}, {{DType::i64, {found_by_host, Dim(x.rank())}}});
}

void lower_masked_select(OpContext& op) {
  keep_for_host(op, all_inputs(op), {{op.tensor(0).dtype(), {found_by_host}}});
}

void lower_repeat_by_counts(OpContext& op) {
  ResultType type = type_of(op.tensor(0));
  type.dims[normalize_axis(op.attributes().integer("axis", 0), op.tensor(0).rank())].reset();
  keep_for_host(op, all_inputs(op), {type});
}

/// The step gives the values, their first positions, the inverse and the counts.
Tensors unique_step(OpContext& op) {
  op.doubt_declared_shapes();
  const Value x = op.tensor(0);
  const std::vector<int64_t> axes = op.attributes().integers("axis");
  ResultType values = {x.dtype(), {found_by_host}};
  Dim length = element_count(x.shape());
  if (!axes.empty()) {
    values = type_of(x);
    values.dims[normalize_axis(axes.front(), x.rank())].reset();
    length = x.dim(axes.front());
  }
  const DType index = op.dtype_attribute("dtype", DType::i64);
  const ResultType per_value = {index, {found_by_host}};
  return op.step(op.name(), op.attributes(), {x},
                 {values, per_value, ResultType::of(index, {length}), per_value});
}

void lower_unique(OpContext& op) {
  if (!op.attributes().flag("is_sorted", true)) unsupported("the values in order of appearance");
  const Tensors results = unique_step(op);
  op.set(0, results[0]);
  if (op.attributes().flag("return_index")) op.set(1, results[1]);
  if (op.attributes().flag("return_inverse")) op.set(2, results[2]);
  if (op.attributes().flag("return_counts")) op.set(3, results[3]);
}

void lower_unique_consecutive(OpContext& op) {
  const Tensors results = unique_step(op);
  op.set(0, results[0]);
  if (op.attributes().flag("return_inverse")) op.set(1, results[2]);
  if (op.attributes().flag("return_counts")) op.set(2, results[3]);
}

}  // namespace

void add_selection_ops(OpTable& table) {
  table.add("searchsorted", lower_searchsorted);
  table.add("nonzero", OpClass::host, lower_nonzero);
  table.add("masked_select", OpClass::host, lower_masked_select);
  table.add("repeat_interleave_with_tensor_index", OpClass::host, lower_repeat_by_counts);
  table.add("unique", OpClass::host, lower_unique);
  table.add("unique_consecutive", OpClass::host, lower_unique_consecutive);
}

}  // namespace graphc
