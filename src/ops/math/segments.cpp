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

/// For each edge, the row of the node that its operand number `ends` names.
Value rows_at(const OpContext& op, size_t nodes, size_t ends) {
  const Value x = op.tensor(nodes);
  return take(x, 0, checked_index(flatten(op.tensor(ends)), x.dim(0)));
}

/// Combines two rows for each edge. They broadcast against each other.
Value message_of(const OpContext& op, Value a, Value b) {
  const Dim edges = op.builder().require_equal(a.dim(0), b.dim(0));
  while (a.rank() < b.rank()) a = insert_axis(a, 1);
  while (b.rank() < a.rank()) b = insert_axis(b, 1);
  a = reshape(a, with_dim(a.shape(), 0, edges));
  b = reshape(b, with_dim(b.shape(), 0, edges));
  const std::string method = op.attributes().text("message_op", "ADD");
  if (method != "ADD" && method != "MUL") unsupported("the method '" + printable(method) + "'");
  return method == "ADD" ? a + b : a * b;
}

/// The operand after the edges' targets is the number of rows.
void receive(OpContext& op, Value messages, size_t targets) {
  const Shape sizes = op.dims(targets + 1, "out_size");
  // A size below 1 means as many rows as the input has.
  const Dim size = sizes.empty() ? 0 : max(sizes.front(), 0);
  const Dim count = size + (1 - min(size, 1)) * op.tensor(0).dim(0);
  op.set(combined_by_index(messages, reshape(op.tensor(targets), {messages.dim(0)}), count,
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
  table.add("send_u_recv", [](OpContext& op) { receive(op, rows_at(op, 0, 1), 2); });
  table.add("send_ue_recv",
            [](OpContext& op) { receive(op, message_of(op, rows_at(op, 0, 2), op.tensor(1)), 3); });
  table.add("send_uv", [](OpContext& op) {
    const Value senders = rows_at(op, 0, 2);
    op.set(message_of(op, senders, rows_at(op, 1, 3)));
  });
  table.add("segment_pool", lower_segment_pool);
}

}  // namespace graphc
