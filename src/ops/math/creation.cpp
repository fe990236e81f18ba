// Ops that make a tensor from attributes and shapes.

#include <cmath>

#include "ops/math/math_ops.h"
#include "support/error.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

DType wanted_dtype(const OpContext& op) { return op.dtype_attribute("dtype", op.result_dtype()); }

void fill(OpContext& op, const Shape& shape, size_t value_operand) {
  op.set(broadcast_to(op.scalar(value_operand, "value", wanted_dtype(op), 0.0), shape));
}

void fill_with(OpContext& op, const Shape& shape, double value) {
  op.set(broadcast_to(real_constant(op.builder(), wanted_dtype(op), value), shape));
}

void lower_assign_value(OpContext& op) {
  const std::vector<int64_t> dims = op.attributes().integers("shape");
  const std::vector<double> reals = op.attributes().reals("values");
  const std::vector<int64_t> integers = op.attributes().integers("values");
  if (element_count(requested_shape(op, no_operand)) != std::ssize(reals)) {
    throw InputError("it has {} values for the shape {}", reals.size(), format_dims(dims));
  }
  Tensor tensor = Tensor::zeros(wanted_dtype(op), dims);
  for (int64_t i = 0; i < std::ssize(reals); ++i) {
    if (is_integer(tensor.dtype)) {
      tensor.set_integer(i, integers[i]);
    } else {
      tensor.set_real(i, reals[i]);
    }
  }
  op.set(op.builder().literal(std::move(tensor)));
}

/// A scalar as a Dim, if it is an integer or was cast from one.
std::optional<Dim> whole_number(Value x) {
  Builder& builder = x.builder();
  if (!is_float(x.dtype())) return builder.contents(x)[0];
  if (const auto value = builder.constant_value(x)) {
    const bool whole = std::trunc(*value) == *value && std::abs(*value) < 0x1p53;
    return whole ? std::optional(Dim(static_cast<int64_t>(*value))) : std::nullopt;
  }
  while (x.node().prim == Prim::reshape) x = Value(builder, x.node().operands[0]);
  if (x.node().prim != Prim::cast || is_narrow_float(x.dtype())) return std::nullopt;
  const Value origin(builder, x.node().operands[0]);
  return is_float(origin.dtype()) ? std::nullopt : whole_number(origin);
}

Dim range_length(Value start, Value end, Value step) {
  Builder& builder = start.builder();
  if (builder.constant_value(step) == 0.0) throw InputError("its step is 0");
  const auto stride = whole_number(step);
  const auto first = stride ? whole_number(start) : std::nullopt;
  if (const auto last = first ? whole_number(end) : std::nullopt) {
    const bool ascends = provably_at_least(*stride, 1);
    return max(ascends ? ceil_div(*last - *first, *stride) : -floor_div(*first - *last, *stride),
               0);
  }
  const Value steps = (end - start) / step;
  if (const auto known = builder.constant_value(steps)) {
    return max(truncate_to(DType::i64, std::ceil(*known)), 0);
  }
  return max(builder.contents(cast(unary(Prim::ceil, steps), DType::i64))[0], 0);
}

void lower_arange(OpContext& op) {
  // Paddle computes the length twice, with different rounding.
  op.doubt_declared_shapes();
  const DType dtype = compute_dtype(wanted_dtype(op));
  const Value start = op.scalar(0, "start", dtype);
  const Value end = op.scalar(1, "end", dtype);
  const Value step = op.scalar(2, "step", dtype);
  const Dim length = op.builder().shorten(range_length(start, end, step));
  const Value offsets = cast(iota(op.builder(), {length}, 0), dtype) * step;
  op.set(cast(op.builder().constant_value(start) == 0.0 ? offsets : start + offsets,
              wanted_dtype(op)));
}

/// In float64. Each half counts from its own end, so both ends are exact.
Value evenly_spaced(const OpContext& op) {
  Builder& builder = op.builder();
  const auto bound = [&](size_t operand) {
    return cast(cast(as_scalar(op.tensor(operand)), wanted_dtype(op)), DType::f64);
  };
  const Value start = bound(0);
  const Value stop = bound(1);
  const Dim count = builder.contents(cast(as_scalar(op.tensor(2)), DType::i64))[0];
  builder.require_at_least(count, 0);
  const Value last = cast(size_value(builder, max(count - 1, 1)), DType::f64);
  const Value step = (stop - start) / last;
  const Value position = iota(builder, {count}, 0);
  const Value is_early = position < size_value(builder, max(floor_div(count, 2), 1));
  const Value index = cast(position, DType::f64);
  const Value forwards = start + step * index;
  return select(is_early, forwards, stop - step * (last - index));
}

void lower_eye(OpContext& op) {
  const std::vector<Dim> rows = op.dims(0, "num_rows");
  std::vector<Dim> columns = op.dims(1, "num_columns");
  if (columns.empty() || columns[0] == -1) columns = rows;
  if (rows.size() != 1 || columns.size() != 1) throw InputError("each size must be one number");
  op.builder().require_at_least(rows[0], 0);
  op.builder().require_at_least(columns[0], 0);
  const Value row = iota(op.builder(), {rows[0], columns[0]}, 0);
  op.set(equal(row, iota(op.builder(), row.shape(), 1)));
}

}  // namespace

Shape batch_size_like_shape(const OpContext& op) {
  Shape shape = to_shape(op.attributes().integers("shape"));
  const int64_t axis = op.attributes().integer("output_dim_idx", 0);
  shape[normalize_axis(axis, static_cast<int>(shape.size()))] =
      op.tensor(0).dim(op.attributes().integer("input_dim_idx", 0));
  return shape;
}

Shape requested_shape(const OpContext& op, size_t operand) {
  Shape shape = op.dims(operand, "shape");
  std::vector<int64_t> extents;
  for (const Dim& dim : shape) {
    op.builder().require_at_least(dim, 0);
    extents.push_back(dim.is_constant() ? dim.constant() : -1);
  }
  check_shape_limits(extents);
  return shape;
}

void add_creation_ops(OpTable& table) {
  table.add("full", [](OpContext& op) { fill(op, requested_shape(op, no_operand), no_operand); });
  table.add("full_with_tensor", [](OpContext& op) { fill(op, requested_shape(op, 1), 0); });
  table.add("full_like", [](OpContext& op) { fill(op, op.tensor(0).shape(), 1); });
  table.add("fill", [](OpContext& op) { fill(op, op.tensor(0).shape(), 1); });
  table.add("full_batch_size_like",
            [](OpContext& op) { fill(op, batch_size_like_shape(op), no_operand); });
  // What an empty tensor holds is open.
  table.add("empty", [](OpContext& op) { fill_with(op, requested_shape(op, 0), 0); });
  table.add("empty_like", [](OpContext& op) { fill_with(op, op.tensor(0).shape(), 0); });
  table.add("full_int_array", [](OpContext& op) {
    op.set(size_vector(op.builder(), to_shape(op.attributes().integers("value"))));
  });
  table.add("assign_value", lower_assign_value);

  table.add("arange", lower_arange);
  table.add("linspace", [](OpContext& op) { op.set(cast(evenly_spaced(op), wanted_dtype(op))); });
  table.add("logspace", [](OpContext& op) {
    const Value base = cast(cast(as_scalar(op.tensor(3)), wanted_dtype(op)), DType::f64);
    op.set(cast(binary(Prim::pow, base, evenly_spaced(op)), wanted_dtype(op)));
  });
  table.add("eye", lower_eye);

  for (const char* name : {"shape", "shape64"}) {
    table.add(name, [](OpContext& op) { op.set(size_vector(op.builder(), op.tensor(0).shape())); });
  }
  table.add("numel", [](OpContext& op) {
    op.set(size_value(op.builder(), element_count(op.tensor(0).shape())));
  });
  table.add("is_empty", [](OpContext& op) {
    op.set(equal(size_value(op.builder(), element_count(op.tensor(0).shape())), 0));
  });
}

}  // namespace graphc
