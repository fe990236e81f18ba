#include "ops/movement/grids.h"

#include "ops/formulas.h"
#include "ops/movement/axes.h"
#include "ops/movement/families.h"

namespace graphc::movement {
namespace {

/// Folds a coordinate back and forth into [0, span]. Its slope changes sign with each fold.
void reflect(Value& coordinate, Value& slope, Value span) {
  const Value phase = binary(Prim::rem, unary(Prim::abs, coordinate), 2 * span);
  slope = select((coordinate < 0) ^ (phase > span), -slope, slope);
  coordinate = select(span > 0, minimum(phase, 2 * span - phase), 0);
}

/// Adds the taps along `axis`, for coordinates that run from -1 to 1.
void add_axis(GridSampling& sampling, const OpContext& op, Value normalized, int axis) {
  const Dim extent = sampling.image.dim(axis);
  const std::string mode = op.attributes().text("mode", "bilinear");
  const std::string padding = op.attributes().text("padding_mode", "zeros");
  if (mode != "bilinear" && mode != "nearest") unsupported("the mode '" + mode + "'");
  const bool align_corners = op.attributes().flag("align_corners", true);
  const Value last = dim_value(op.builder(), extent - 1, normalized.dtype());
  const Value span = align_corners ? last : last + 1;

  Value slope = span * 0.5;
  Value coordinate = (normalized + 1) * slope;
  if (padding == "reflection") {
    reflect(coordinate, slope, span);
  } else if (padding != "zeros" && padding != "border") {
    unsupported("the padding mode '" + padding + "'");
  }
  if (!align_corners) coordinate = coordinate - 0.5;
  if (padding != "zeros") {
    slope = select((coordinate > 0) & (coordinate < last), slope, 0);
    coordinate = minimum(maximum(coordinate, 0), last);
  }

  const auto nearest = [&] {
    return op.saved_before({3, 2}) ? round_half_away(coordinate) : unary(Prim::round, coordinate);
  };
  std::vector<Tap> taps =
      mode == "nearest" ? std::vector<Tap>{{nearest()}} : linear_taps(coordinate);
  if (padding == "zeros") {
    for (Tap& tap : taps) tap.inside = (tap.position >= 0) & (tap.position <= last);
  }
  sampling.axes.push_back({axis, std::move(taps)});
  sampling.slopes.push_back(slope);
}

void lower_grid_sample(OpContext& op) {
  const GridSampling sampling = grid_sampling(op);
  op.set(resample(sampling.image, sampling.axes, sampling.shape));
}

/// The centres of `extent` elements between -1 and 1.
Value normalized_positions(Value position, const Dim& extent, bool align_corners) {
  const auto real = [&](const Dim& dim) {
    return dim_value(position.builder(), dim, position.dtype());
  };
  if (align_corners) return position * (2 / real(max(extent - 1, 1))) - 1;
  return (2 * position + 1) / real(extent) - 1;
}

void lower_affine_grid(OpContext& op) {
  // Given a tensor for the size, Paddle declares a grid for volumes whatever its length.
  op.doubt_declared_shapes();
  const Value theta = widen(op.tensor(0));
  require_rank(theta, 3, "theta");
  const Tensors base = base_grid(op, 1, theta.dtype());
  const int count = static_cast<int>(base.size());
  const Value matrices =
      reshape(theta, joined({{theta.dim(0)}, Shape(count, 1), {count, count + 1}}));
  Value grid = pick(matrices, -1, count);
  for (int i = count; i-- > 0;) grid = fma(pick(matrices, -1, i), base[i], grid);
  op.set(grid);
}

}  // namespace

GridSampling grid_sampling(const OpContext& op) {
  const Value x = op.tensor(0);
  const Value grid = widen(op.tensor(1));
  if (x.rank() != 4 && x.rank() != 5) throw InputError("cannot sample {}", to_string(x.shape()));
  require_rank(grid, x.rank(), "the grid");
  const int count = x.rank() - 2;
  const Dim batch = op.builder().require_equal(x.dim(0), grid.dim(0));
  const Shape points = dims_between(grid.shape(), 1, count + 1);
  const Value coordinates = reshape(grid, joined({{batch, 1}, points, {count}}));

  GridSampling sampling{reshape(x, with_dim(x.shape(), 0, batch)),
                        joined({{batch, x.dim(1)}, points})};
  for (int axis = 2; axis < x.rank(); ++axis) {
    // A point lists its coordinates from the last axis to the first.
    add_axis(sampling, op, pick(coordinates, -1, x.rank() - 1 - axis), axis);
  }
  return sampling;
}

Tensors base_grid(const OpContext& op, size_t size, DType dtype) {
  const Shape image = op.dims(size, "output_shape");
  if (image.size() != 4 && image.size() != 5) throw InputError("the size must have 4 or 5 dims");
  const int rank = static_cast<int>(image.size());
  const bool align_corners = op.attributes().flag("align_corners", true);
  Tensors base;
  for (int axis = rank - 1; axis >= 2; --axis) {
    const Value position = cast(positions(op.builder(), image[axis], axis - 1, rank), dtype);
    base.push_back(normalized_positions(position, image[axis], align_corners));
  }
  return base;
}

void add_grid_ops(OpTable& table) {
  table.add("grid_sample", lower_grid_sample);
  table.add("affine_grid", lower_affine_grid);
}

}  // namespace graphc::movement
