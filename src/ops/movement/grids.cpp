#include "ops/formulas.h"
#include "ops/movement/axes.h"
#include "ops/movement/families.h"
#include "ops/movement/resampling.h"

namespace graphc::movement {
namespace {

/// Folds a coordinate back and forth into [0, span].
Value reflect(Value coordinate, Value span) {
  const Value phase = binary(Prim::rem, unary(Prim::abs, coordinate), 2 * span);
  return select(span > 0, minimum(phase, 2 * span - phase), 0);
}

/// The taps along an axis of `extent` elements, for coordinates that run from -1 to 1.
std::vector<Tap> grid_taps(const OpContext& op, Value normalized, const Dim& extent) {
  const std::string mode = op.attributes().text("mode", "bilinear");
  const std::string padding = op.attributes().text("padding_mode", "zeros");
  if (mode != "bilinear" && mode != "nearest") unsupported("the mode '" + mode + "'");
  const bool align_corners = op.attributes().flag("align_corners", true);
  const Value last = dim_value(op.builder(), extent - 1, normalized.dtype());
  const Value span = align_corners ? last : last + 1;

  Value coordinate = (normalized + 1) * (span * 0.5);
  if (padding == "reflection") {
    coordinate = reflect(coordinate, span);
  } else if (padding != "zeros" && padding != "border") {
    unsupported("the padding mode '" + padding + "'");
  }
  if (!align_corners) coordinate = coordinate - 0.5;
  if (padding != "zeros") coordinate = minimum(maximum(coordinate, 0), last);

  const auto nearest = [&] {
    return op.saved_before({3, 2}) ? round_half_away(coordinate) : unary(Prim::round, coordinate);
  };
  std::vector<Tap> taps =
      mode == "nearest" ? std::vector<Tap>{{nearest()}} : linear_taps(coordinate);
  if (padding == "zeros") {
    for (Tap& tap : taps) tap.inside = (tap.position >= 0) & (tap.position <= last);
  }
  return taps;
}

void lower_grid_sample(OpContext& op) {
  const Value x = op.tensor(0);
  const Value grid = widen(op.tensor(1));
  if (x.rank() != 4 && x.rank() != 5) throw InputError("cannot sample {}", to_string(x.shape()));
  require_rank(grid, x.rank(), "the grid");
  const int count = x.rank() - 2;
  const Dim batch = op.builder().require_equal(x.dim(0), grid.dim(0));
  const Shape points = dims_between(grid.shape(), 1, count + 1);
  const Value coordinates = reshape(grid, joined({{batch, 1}, points, {count}}));

  std::vector<AxisTaps> axes;
  for (int axis = 2; axis < x.rank(); ++axis) {
    // A point lists its coordinates from the last axis to the first.
    const Value normalized = pick(coordinates, -1, x.rank() - 1 - axis);
    axes.push_back({axis, grid_taps(op, normalized, x.dim(axis))});
  }
  const Value image = reshape(x, with_dim(x.shape(), 0, batch));
  op.set(resample(image, axes, joined({{batch, x.dim(1)}, points})));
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
  const Shape size = op.dims(1, "output_shape");
  if (size.size() != 4 && size.size() != 5) throw InputError("the size must have 4 or 5 dims");
  const int count = static_cast<int>(size.size()) - 2;
  const Value theta = widen(op.tensor(0));
  require_rank(theta, 3, "theta");
  const Value matrices =
      reshape(theta, joined({{theta.dim(0)}, Shape(count, 1), {count, count + 1}}));
  const bool align_corners = op.attributes().flag("align_corners", true);

  Value grid = pick(matrices, -1, count);
  for (int i = 0; i < count; ++i) {
    const Dim& extent = size[2 + i];
    const Value position = cast(positions(op.builder(), extent, 1 + i, count + 2), theta.dtype());
    grid = fma(pick(matrices, -1, count - 1 - i),
               normalized_positions(position, extent, align_corners), grid);
  }
  op.set(grid);
}

}  // namespace

void add_grid_ops(OpTable& table) {
  table.add("grid_sample", lower_grid_sample);
  table.add("affine_grid", lower_affine_grid);
}

}  // namespace graphc::movement
