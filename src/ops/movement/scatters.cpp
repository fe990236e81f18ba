#include <algorithm>
#include <string>
#include <vector>

#include "ops/families.h"
#include "ops/host/host_step.h"
#include "ops/movement/axes.h"
#include "ops/movement/scattering.h"
#include "support/text.h"

// Ops that write where their indices say. Each has host code too, for when a filter leaves it out
// and for the rare forms whose lowering gives nothing.
namespace graphc {
namespace {

using namespace movement;

Value scatter(OpContext& op) {
  const Value x = op.tensor(0);
  const Dim count = element_count(op.tensor(1).shape());
  const Value rows = signed_index(op, reshape(op.tensor(1), {count}), x.dim(0));
  const Destination destination = Destination::at_layers(x.shape(), 0, {rows});
  Value updates = op.tensor(2);
  // There may be more rows of updates than indices.
  if (updates.rank() == x.rank()) updates = slice(updates, 0, 0, count);
  if (op.attributes().flag("overwrite", true)) {
    return destination.scatter(Prim::scatter_last, x, updates);
  }
  return destination.scatter(Prim::scatter_sum, select(destination.counts() > 0, 0, x), updates);
}

Value scatter_nd_add(OpContext& op) {
  const Value x = op.tensor(0);
  const Dim depth = op.tensor(1).dim(-1);
  if (!depth.is_constant() || depth == 0) return {};
  return Destination::at_layers(x.shape(), 0, split_coordinates(op, op.tensor(1), x.shape()))
      .scatter(Prim::scatter_sum, x, op.tensor(2));
}

Value index_add(OpContext& op) {
  const Value x = op.tensor(0);
  const int axis = normalize_axis(op.attributes().integer("axis", 0), x.rank());
  const Value layers = signed_index(op, op.tensor(1), x.dim(axis));
  return Destination::at_layers(x.shape(), axis, {layers})
      .scatter(Prim::scatter_sum, x, op.tensor(2));
}

Prim scatter_named(const std::string& name) {
  if (name == "assign") return Prim::scatter_last;
  if (name == "add" || name == "mean") return Prim::scatter_sum;
  if (name == "mul" || name == "multiply") return Prim::scatter_prod;
  if (name == "amax") return Prim::scatter_max;
  if (name == "amin") return Prim::scatter_min;
  throw InputError("the reduction '{}' is unknown", printable(name));
}

Value reduce_into(const Destination& destination, Value x, Value updates, const OpContext& op) {
  const std::string name = op.attributes().text("reduce", "assign");
  const Prim prim = scatter_named(name);
  const bool includes_self = op.attributes().flag("include_self", true);
  if (!includes_self && prim != Prim::scatter_last) {
    // An extreme is the same with any one of its items twice.
    x = prim == Prim::scatter_max || prim == Prim::scatter_min
            ? destination.scatter(Prim::scatter_last, x, updates)
            : select(destination.counts() > 0, prim == Prim::scatter_prod ? 1 : 0, x);
  }
  const Value total = destination.scatter(prim, x, updates);
  if (name != "mean") return total;
  const Value count =
      cast(maximum(destination.counts() + (includes_self ? 1 : 0), 1), total.dtype());
  const bool truncates = is_float(total.dtype()) || op.saved_before({3, 3});
  return truncates ? total / count : floor_divide(total, count);
}

/// The indices may cover only the start of each axis, of the input and of the updates alike.
Value put_along_axis(OpContext& op) {
  const Value x = op.tensor(0);
  const Value indices = op.tensor(1);
  Value updates = op.tensor(2);
  require_rank(indices, x.rank(), "the indices");
  require_rank(updates, x.rank(), "the updates");
  const int axis = normalize_axis(op.attributes().integer("axis"), x.rank());
  Value corner = x;
  for (int other = 0; other < x.rank(); ++other) {
    updates = slice(updates, other, 0, indices.dim(other));
    if (other != axis) corner = slice(corner, other, 0, indices.dim(other));
  }
  const Destination destination =
      Destination::along_axis(corner.shape(), axis, signed_index(op, indices, x.dim(axis)));
  const Value written = cast(reduce_into(destination, corner, updates, op), x.dtype());
  return insert(x, written, std::vector<Dim>(x.rank()), std::vector<int64_t>(x.rank(), 1));
}

/// Only where every chosen place gets the same, since the number of places follows the data.
Value put_where(Value x, Value mask, Value updates, bool accumulates) {
  if (mask.rank() > x.rank()) throw InputError("there are more indices than axes");
  const Shape rest = dims_between(x.shape(), mask.rank(), x.rank());
  if (updates.rank() > std::ssize(rest)) {
    if (updates.rank() > std::ssize(rest) + 1 || updates.dim(0) != 1) return {};
    updates = pick(updates, 0, 0);
  }
  for (int axis = 0; axis < mask.rank(); ++axis)
    x.builder().require_equal(x.dim(axis), mask.dim(axis));
  mask = with_trailing_axes(reshape(mask, dims_between(x.shape(), 0, mask.rank())), x.rank());
  updates = broadcast_to(updates, rest);
  return select(mask,
                !accumulates                  ? updates
                : x.dtype() == DType::boolean ? x | updates
                                              : cast(x + updates, x.dtype()),
                x);
}

Value index_put(OpContext& op) {
  const Value x = op.tensor(0);
  Tensors indices = op.tensors(1);
  const bool accumulates = op.attributes().flag("accumulate");
  if (std::ranges::any_of(indices, [](Value index) { return index.dtype() == DType::boolean; })) {
    return indices.size() == 1 ? put_where(x, indices[0], op.tensor(2), accumulates) : Value();
  }
  const int depth = static_cast<int>(indices.size());
  if (depth > x.rank()) throw InputError("there are more indices than axes");
  Shape shape;
  for (const Value index : indices) shape = broadcast_shapes(op.builder(), shape, index.shape());
  for (int axis = 0; axis < depth; ++axis) {
    indices[axis] = broadcast_to(checked_index_from_either_end(indices[axis], x.dim(axis)), shape);
  }
  const Value updates =
      broadcast_to(op.tensor(2), joined({shape, dims_between(x.shape(), depth, x.rank())}));
  return Destination::at_layers(x.shape(), 0, indices)
      .scatter(accumulates ? Prim::scatter_sum : Prim::scatter_last, x, updates);
}

/// Each index numbers an element of its own image or volume, whose dims are `size`.
Value unpooled(Value x, Value indices, const Shape& size) {
  const Shape planes = {x.dim(0) * x.dim(1), element_count(size)};
  const Shape pooled = {planes[0], element_count(dims_between(x.shape(), 2, x.rank()))};
  const Value places = checked_index(reshape(indices, pooled), planes[1]);
  const Value zeros = real_constant(x.builder(), x.dtype(), 0, planes);
  const Destination destination = Destination::along_axis(planes, 1, places);
  const Value spread = destination.scatter(Prim::scatter_last, zeros, reshape(x, pooled));
  return reshape(spread, joined({{x.dim(0), x.dim(1)}, size}));
}

void lower_unpool3d(OpContext& op) {
  require_rank(op.tensor(0), 5, "the input");
  if (is_channel_last(op)) unsupported("channels that come last");
  op.set(unpooled(op.tensor(0), op.tensor(1), to_shape(positive_attributes(op, "output_size", 3))));
}

void lower_unpool(OpContext& op) {
  const Value x = op.tensor(0);
  require_rank(x, 4, "the input");
  if (is_channel_last(op)) unsupported("channels that come last");
  const Shape size = op.dims(2, "output_size");
  require_count(size.size(), 2, "output sizes");
  const Shape shape = {x.dim(0), x.dim(1), size[0], size[1]};
  if (op.is_filtered_out()) {
    return keep_for_host(op, {x, op.tensor(1)}, {ResultType::of(x.dtype(), shape)});
  }
  op.set(unpooled(x, op.tensor(1), size));
}

}  // namespace

void add_scatter_ops(OpTable& table) {
  const auto add = [&](const char* name, Value (*lower)(OpContext&)) {
    table.add(name, [lower](OpContext& op) {
      const Value x = op.tensor(0);
      const bool is_compiled = !op.is_filtered_out() && x.rank() > 0;
      const Value result = is_compiled ? lower(op) : Value();
      if (!result) return keep_for_host(op, all_inputs(op), {type_of(x)});
      op.set_despite_declaration(0, cast(result, x.dtype()));
    });
  };
  add("scatter", scatter);
  add("scatter_nd_add", scatter_nd_add);
  add("index_add", index_add);
  add("put_along_axis", put_along_axis);
  add("index_put", index_put);
  table.add("unpool3d", lower_unpool3d);
  table.add("unpool", lower_unpool);
}

}  // namespace graphc
