#include "ops/movement/axes.h"
#include "ops/movement/grids.h"
#include "ops/movement/scattering.h"
#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

namespace graphc::training {
namespace {

using namespace movement;

/// One neighbour of each point.
struct Corner {
  Value pixel;  ///< Counted over the whole batch.
  Value weight;
  Value inside;
};

std::vector<Corner> corners_of(const GridSampling& sampling, DType dtype) {
  Builder& builder = sampling.image.builder();
  std::vector<Corner> corners = {{positions(builder, sampling.shape[0], 0, sampling.image.rank()),
                                  real_constant(builder, dtype, 1),
                                  integer_constant(builder, DType::boolean, 1)}};
  for (const AxisTaps& axis : sampling.axes) {
    const Value extent = size_value(builder, sampling.image.dim(axis.axis));
    std::vector<Corner> further;
    for (const Corner& corner : corners) {
      for (const Tap& tap : axis.taps) {
        const Value position = cast(tap.position, DType::i64);
        further.push_back({corner.pixel * extent + position,
                           tap.weight ? corner.weight * cast(tap.weight, dtype) : corner.weight,
                           corner.inside & (position >= 0) & (position < extent)});
      }
    }
    corners = std::move(further);
  }
  return corners;
}

/// With channels last, one sort of the points' neighbours serves all channels.
Value image_gradient(const GridSampling& sampling, Value dy) {
  const Value image = move_axis(sampling.image, 1, -1);
  const Shape table = {element_count(with_dim(image.shape(), -1, 1)), image.dim(-1)};
  Tensors pixels, shares;
  for (const Corner& corner : corners_of(sampling, dy.dtype())) {
    // Past the last pixel, a share is dropped.
    const Value pixel = select(corner.inside, corner.pixel, size_value(dy.builder(), table[0]));
    pixels.push_back(broadcast_to(pixel, with_dim(sampling.shape, 1, 1)));
    shares.push_back(move_axis(dy * corner.weight, 1, -1));
  }
  const Value zeros = real_constant(dy.builder(), dy.dtype(), 0, table);
  const Value sums = Destination::at_layers(table, 0, {concat(pixels, 0)})
                         .scatter(Prim::scatter_sum, zeros, concat(shares, 0));
  return move_axis(reshape(sums, image.shape()), -1, 1);
}

/// Along one axis, the result changes by the difference of its two neighbours.
Value grid_gradient(const GridSampling& sampling, Value dy) {
  Tensors by_axis;
  for (size_t i = sampling.axes.size(); i-- > 0;) {
    std::vector<AxisTaps> axes = sampling.axes;
    std::vector<Tap>& taps = axes[i].taps;
    taps[0].weight = -sampling.slopes[i];
    taps[1].weight = sampling.slopes[i];
    const Value change = resample(sampling.image, axes, sampling.shape);
    by_axis.push_back(sum_of(cast(change, dy.dtype()) * dy, {1}, false));
  }
  return stack(by_axis, -1);
}

void grid_sample_grad(OpContext& op) {
  const GridSampling sampling = grid_sampling(op);
  const Value grid = op.tensor(1);
  const Value dy = widen(reshape(op.tensor(2), sampling.shape));
  set_if_wanted(op, 0, [&] { return reshape(image_gradient(sampling, dy), op.tensor(0).shape()); });
  set_if_wanted(op, 1, [&] {
    const bool takes_nearest = sampling.axes[0].taps.size() == 1;
    return takes_nearest ? filled_like(grid, 0)
                         : reshape(grid_gradient(sampling, dy), grid.shape());
  });
}

void affine_grid_grad(OpContext& op) {
  const Value dy = widen(op.tensor(1));
  Tensors base = base_grid(op, 2, dy.dtype());
  require_rank(dy, static_cast<int>(base.size()) + 2, "the gradient");
  base.push_back(scalar_like(dy, 1));
  Tensors columns;
  for (const Value coordinate : base)
    columns.push_back(sum_of(dy * coordinate, axis_range(1, dy.rank() - 1), false));
  op.set(reshape(stack(columns, -1), op.tensor(0).shape()));
}

}  // namespace

void add_grid_gradients(OpTable& table) {
  table.add("grid_sample_grad", grid_sample_grad);
  table.add("affine_grid_grad", affine_grid_grad);
}

}  // namespace graphc::training
