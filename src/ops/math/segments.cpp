// Ops that combine the rows which share an index.

#include <string>

#include "ops/math/math_ops.h"
#include "ops/movement/axes.h"
#include "ops/movement/scattering.h"
#include "support/text.h"

namespace graphc {
namespace {

using namespace movement;

/// One more than the largest index, and 0 if there are none.
Dim count_for(Value indices) {
  const Value largest = reduce(Prim::reduce_max, cast(indices, DType::i64), {0}, false);
  return max(indices.builder().contents(maximum(largest, -1)).front() + 1, 0);
}

/// Row `targets[i]` of the result, which has `count`, combines the rows i of `rows`. A row that
/// nothing goes to is 0.
Value combined_by_index(Value rows, Value targets, const Dim& count, const std::string& method) {
  const Shape shape = with_dim(rows.shape(), 0, count);
  const Value zeros = integer_constant(rows.builder(), rows.dtype(), 0, shape);
  const Destination destination = Destination::at_layers(shape, 0, {checked_index(targets, count)});
  if (method == "MAX" || method == "MIN") {
    const Value any_one = destination.scatter(Prim::scatter_last, zeros, rows);
    return destination.scatter(method == "MAX" ? Prim::scatter_max : Prim::scatter_min, any_one,
                               rows);
  }
  if (method != "SUM" && method != "MEAN") unsupported("the method '" + printable(method) + "'");
  const Value sums = destination.scatter(Prim::scatter_sum, zeros, rows);
  return method == "SUM" ? sums : sums / cast(maximum(destination.counts(), 1), sums.dtype());
}

void lower_bincount(OpContext& op) {
  const Value x = op.tensor(0);
  require_rank(x, 1, "the input");
  const Shape least = op.dims(2, "minlength");
  const Dim count = max(count_for(x), least.empty() ? 0 : least.front());
  Value weights = integer_constant(op.builder(), DType::i64, 1, x.shape());
  if (op.has(1)) {
    const DType dtype = op.tensor(1).dtype() == DType::f32 ? DType::f32 : DType::f64;
    weights = cast(reshape(op.tensor(1), x.shape()), dtype);
  }
  op.set_despite_declaration(0, combined_by_index(weights, x, count, "SUM"));
}

void lower_send_u_recv(OpContext& op) {
  const Value x = op.tensor(0);
  const Value sources = checked_index(flatten(op.tensor(1)), x.dim(0));
  const Value targets = reshape(op.tensor(2), sources.shape());
  const Shape sizes = op.dims(3, "out_size");
  // A size below 1 means as many rows as the input has.
  const Dim size = sizes.empty() ? 0 : max(sizes.front(), 0);
  const Dim count = size + (1 - min(size, 1)) * x.dim(0);
  op.set(combined_by_index(take(x, 0, sources), targets, count,
                           op.attributes().text("reduce_op", "SUM")));
}

void lower_segment_pool(OpContext& op) {
  const Value x = op.tensor(0);
  const Value segments = reshape(op.tensor(1), {x.dim(0)});
  op.set(
      combined_by_index(x, segments, count_for(segments), op.attributes().text("pooltype", "SUM")));
}

}  // namespace

void add_segment_ops(OpTable& table) {
  table.add("bincount", lower_bincount);
  table.add("send_u_recv", lower_send_u_recv);
  table.add("segment_pool", lower_segment_pool);
}

}  // namespace graphc
