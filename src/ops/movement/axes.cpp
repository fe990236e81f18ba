#include "ops/movement/axes.h"

#include <algorithm>
#include <numeric>

namespace graphc::movement {
namespace {

/// Repeats along a new axis at `new_axis`, then merges that with its neighbour at `axis`.
Value repeat(Value x, int axis, int new_axis, const Dim& times) {
  if (times == 1) return x;
  const Value spread = insert_axis(x, new_axis);
  const Value copies = broadcast_to(spread, with_dim(spread.shape(), new_axis, times));
  return reshape(copies, with_dim(x.shape(), axis, x.dim(axis) * times));
}

}  // namespace

void require_rank(Value x, int rank, std::string_view what) {
  if (x.rank() == rank) return;
  throw InputError("{} must have {} dims, but its shape is {}", what, rank, to_string(x.shape()));
}

void require_count(size_t actual, size_t expected, std::string_view what) {
  if (actual != expected) throw InputError("expected {} {}, found {}", expected, what, actual);
}

int64_t positive_attribute(const OpContext& op, std::string_view name) {
  const int64_t value = op.attributes().integer(name);
  if (value <= 0 || value > INT32_MAX) throw InputError("'{}' cannot be {}", name, value);
  return value;
}

std::vector<int64_t> positive_attributes(const OpContext& op, std::string_view name, size_t count) {
  std::vector<int64_t> values = op.attributes().integers(name, std::vector<int64_t>(count, 1));
  require_count(values.size(), count, name);
  for (const int64_t value : values) {
    if (value <= 0 || value > INT32_MAX) throw InputError("'{}' cannot hold {}", name, value);
  }
  return values;
}

Dim divide_evenly(Builder& builder, const Dim& total, const Dim& parts) {
  const Dim quotient = exact_quotient(total, parts).value_or(floor_div(total, parts));
  builder.require_equal(quotient * parts, total);
  return quotient;
}

bool is_channel_last(const OpContext& op) {
  const std::string format = op.attributes().text("data_format", "NCHW");
  if (format == "NHWC" || format == "NDHWC") return true;
  if (format == "NCHW" || format == "NCDHW" || format == "AnyLayout") return false;
  unsupported("the data format '" + format + "'");
}

Dim is_negative(const Dim& dim) { return min(max(-dim, 0), 1); }

bool may_be_marker(const Dim& dim) {
  if (provably_at_least(dim, 0)) return false;
  std::vector<Symbol> symbols;
  collect_symbols(dim, symbols);
  return std::any_of(symbols.begin(), symbols.end(),
                     [](Symbol symbol) { return symbol.kind == Symbol::Kind::value; });
}

Dim checked_position(Builder& builder, const Dim& position, const Dim& extent) {
  builder.require_at_least(position, -extent);
  builder.require_at_least(extent - 1, position);
  if (provably_at_least(position, 0) || position == extent - 1) return position;
  if (provably_at_least(-1, position)) return position + extent;
  return mod(position, extent);
}

Shape with_dim(Shape shape, int64_t axis, const Dim& extent) {
  shape[normalize_axis(axis, static_cast<int>(shape.size()))] = extent;
  return shape;
}

Shape dims_between(const Shape& shape, int first, int last) {
  if (first > last || last > static_cast<int>(shape.size())) {
    throw InputError("the shape {} has too few dims", to_string(shape));
  }
  return {shape.begin() + first, shape.begin() + last};
}

Shape joined(std::initializer_list<Shape> parts) {
  Shape shape;
  for (const Shape& part : parts) shape.insert(shape.end(), part.begin(), part.end());
  return shape;
}

Value dim_value(Builder& builder, const Dim& dim, DType dtype) {
  return cast(size_value(builder, dim), dtype);
}

Value positions(Builder& builder, const Dim& extent, int64_t axis, int rank) {
  return iota(builder, with_dim(Shape(rank, 1), axis, extent), axis);
}

Value real_vector(Builder& builder, DType dtype, const std::vector<double>& values) {
  const auto count = static_cast<int64_t>(values.size());
  Tensor tensor = Tensor::zeros(dtype, {count});
  for (int64_t i = 0; i < count; ++i) tensor.set_real(i, values[i]);
  return builder.literal(std::move(tensor));
}

Value insert_axis(Value x, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + normalize_axis(axis, x.rank() + 1), 1);
  return reshape(x, shape);
}

Value with_leading_axes(Value x, int rank) {
  return reshape(x, joined({Shape(std::max(rank - x.rank(), 0), 1), x.shape()}));
}

Value with_trailing_axes(Value x, int rank) {
  return reshape(x, joined({x.shape(), Shape(std::max(rank - x.rank(), 0), 1)}));
}

Value move_axis(Value x, int64_t from, int64_t to) {
  const int source = normalize_axis(from, x.rank());
  std::vector<int64_t> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + source);
  order.insert(order.begin() + normalize_axis(to, x.rank()), source);
  return transpose(x, order);
}

Value pick(Value x, int64_t axis, const Dim& position) {
  Shape shape = x.shape();
  shape.erase(shape.begin() + normalize_axis(axis, x.rank()));
  return reshape(slice(x, axis, position, 1), shape);
}

Value flip(Value x, int64_t axis) { return slice(x, axis, x.dim(axis) - 1, x.dim(axis), -1); }

Value stack(const Tensors& parts, int64_t axis) {
  Tensors layers;
  for (const Value& part : parts) layers.push_back(insert_axis(part, axis));
  return concat(layers, axis);
}

Value repeat_each(Value x, int64_t axis, const Dim& times) {
  const int position = normalize_axis(axis, x.rank());
  return repeat(x, position, position + 1, times);
}

Value repeat_whole(Value x, int64_t axis, const Dim& times) {
  const int position = normalize_axis(axis, x.rank());
  return repeat(x, position, position, times);
}

Value pad_axis(Value x, int64_t axis, const Dim& before, const Dim& after, Operand fill) {
  if (before.is_constant() && before.constant() < 0) {
    return pad_axis(slice(x, axis, -before, x.dim(axis) + before), axis, 0, after, fill);
  }
  if (after.is_constant() && after.constant() < 0) {
    return pad_axis(slice(x, axis, 0, x.dim(axis) + after), axis, before, 0, fill);
  }
  if (before == 0 && after == 0) return x;
  const Shape none(x.rank(), 0);
  return pad(x, with_dim(none, axis, before), with_dim(none, axis, after), fill);
}

std::vector<GatherIndex> same_axes(int rank) {
  std::vector<GatherIndex> indices;
  for (int axis = 0; axis < rank; ++axis) indices.emplace_back(axis);
  return indices;
}

Value take(Value x, int64_t axis, Value indices) {
  const int taken = normalize_axis(axis, x.rank());
  const Shape trailing = dims_between(x.shape(), taken + 1, x.rank());
  std::vector<GatherIndex> sources = same_axes(x.rank());
  sources[taken] = with_trailing_axes(indices, indices.rank() + static_cast<int>(trailing.size()));
  for (int later = taken + 1; later < x.rank(); ++later) {
    sources[later] = later + indices.rank() - 1;
  }
  return gather(x, sources, joined({dims_between(x.shape(), 0, taken), indices.shape(), trailing}));
}

}  // namespace graphc::movement
