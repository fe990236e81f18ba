#include "ops/movement/rearranging.h"

#include "ops/movement/axes.h"
#include "ops/movement/families.h"

namespace graphc::movement {
namespace {

void lower_transpose(OpContext& op) {
  const Value x = op.tensor(0);
  std::vector<int64_t> order = op.attributes().integers("perm");
  for (int64_t& axis : order) axis = normalize_axis(axis, x.rank());
  op.set(transpose(x, order));
}

void lower_flip(OpContext& op) {
  Value x = op.tensor(0);
  if (x.rank() == 0) return op.set(x);
  std::vector<bool> listed(x.rank());
  for (const int64_t axis : op.integers(1, "axis")) listed[normalize_axis(axis, x.rank())] = true;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (listed[axis]) x = flip(x, axis);
  }
  op.set(x);
}

Value roll_axis(Value x, int64_t axis, const Dim& shift) {
  const Dim extent = x.dim(axis);
  if (extent == 0) return x;
  const Dim wrapped = extent.is_constant() ? mod(shift, extent) : mod(shift, max(extent, 1));
  if (wrapped == 0) return x;
  return concat({slice(x, axis, extent - wrapped, wrapped), slice(x, axis, 0, extent - wrapped)},
                axis);
}

/// One share of the channels comes from the frame before, and the next from the frame after.
Value temporal_shift(const OpContext& op, Value x) {
  if (!x.dim(1).is_constant()) unsupported("the number of channels is not known");
  const int64_t channels = x.dim(1).constant();
  const auto ratio = static_cast<float>(op.attributes().real("shift_ratio", 0.25));
  if (!(ratio >= 0 && ratio <= 0.5F)) throw InputError("'shift_ratio' cannot be {}", ratio);
  const auto one_share = static_cast<int64_t>(static_cast<float>(channels) * ratio);
  const auto two_shares = static_cast<int64_t>(static_cast<float>(channels * 2) * ratio);

  const Dim frames = positive_attribute(op, "seg_num");
  const Dim clips = divide_evenly(op.builder(), x.dim(0), frames);
  const Value video = reshape(x, {clips, frames, channels, x.dim(2), x.dim(3)});
  const Value earlier = pad_axis(slice(video, 2, 0, one_share), 1, 1, -1, 0);
  const Value later = pad_axis(slice(video, 2, one_share, two_shares - one_share), 1, -1, 1, 0);
  const Value same = slice(video, 2, two_shares, channels - two_shares);
  return reshape(concat({earlier, later, same}, 2), x.shape());
}

/// How `unfold` and `fold` cover an image with patches, for its height and its width.
struct Patches {
  std::vector<int64_t> sizes, strides, dilations;
  std::vector<int64_t> paddings;  ///< Top, left, bottom, right.

  explicit Patches(const OpContext& op)
      : sizes(positive_attributes(op, "kernel_sizes", 2)),
        strides(positive_attributes(op, "strides", 2)),
        dilations(positive_attributes(op, "dilations", 2)),
        paddings(op.attributes().integers("paddings")) {
    require_count(paddings.size(), 4, "paddings");
  }

  Dim padded(int axis, const Dim& extent) const {
    return extent + paddings[axis] + paddings[axis + 2];
  }
  Dim count(int axis, const Dim& extent) const {
    const Dim reach = dilations[axis] * (sizes[axis] - 1) + 1;
    return floor_div(padded(axis, extent) - reach, strides[axis]) + 1;
  }
};

void lower_unfold(OpContext& op) {
  Value x = op.tensor(0);
  require_rank(x, 4, "the input");
  const Patches patches(op);
  for (int axis = 0; axis < 2; ++axis) {
    const Dim count = patches.count(axis, x.dim(axis + 2));
    x = pad_axis(x, axis + 2, patches.paddings[axis], patches.paddings[axis + 2], 0);
    x = window(x, axis + 2, count, patches.sizes[axis], patches.strides[axis],
               patches.dilations[axis]);
  }
  op.set(reshape(transpose(x, {0, 1, 4, 5, 2, 3}),
                 {x.dim(0), x.dim(1) * x.dim(4) * x.dim(5), x.dim(2) * x.dim(3)}));
}

void lower_fold(OpContext& op) {
  const std::vector<int64_t> size = positive_attributes(op, "output_sizes", 2);
  op.set(fold(op, op.tensor(0), size[0], size[1]));
}

}  // namespace

Value roll(Value x, std::vector<int64_t> axes, const std::vector<Dim>& shifts) {
  const Shape shape = x.shape();
  if (axes.empty()) {
    x = reshape(x, {element_count(shape)});
    axes = {0};
  }
  require_count(shifts.size(), axes.size(), "shifts");
  for (size_t i = 0; i < axes.size(); ++i) x = roll_axis(x, axes[i], shifts[i]);
  return reshape(x, shape);
}

Lowering on_images(Value (*rearrange)(const OpContext&, Value)) {
  return [rearrange](OpContext& op) {
    const Value x = op.tensor(0);
    require_rank(x, 4, "the input");
    if (!is_channel_last(op)) return op.set(rearrange(op, x));
    op.set(move_axis(rearrange(op, move_axis(x, 3, 1)), 1, 3));
  };
}

Value pixel_shuffle(Value x, const Dim& factor) {
  const Dim channels = divide_evenly(x.builder(), x.dim(1), factor * factor);
  const Value blocks = reshape(x, {x.dim(0), channels, factor, factor, x.dim(2), x.dim(3)});
  return reshape(transpose(blocks, {0, 1, 4, 2, 5, 3}),
                 {x.dim(0), channels, x.dim(2) * factor, x.dim(3) * factor});
}

Value pixel_unshuffle(Value x, const Dim& factor) {
  const Dim height = divide_evenly(x.builder(), x.dim(2), factor);
  const Dim width = divide_evenly(x.builder(), x.dim(3), factor);
  const Value blocks = reshape(x, {x.dim(0), x.dim(1), height, factor, width, factor});
  return reshape(transpose(blocks, {0, 1, 3, 5, 2, 4}),
                 {x.dim(0), x.dim(1) * factor * factor, height, width});
}

Value channel_shuffle(Value x, const Dim& groups) {
  const Dim members = divide_evenly(x.builder(), x.dim(1), groups);
  const Value grouped = reshape(x, {x.dim(0), groups, members, x.dim(2), x.dim(3)});
  return reshape(move_axis(grouped, 1, 2), x.shape());
}

/// Each position within the patch covers a strided grid of the image, and the grids add up.
Value fold(const OpContext& op, Value columns, const Dim& height, const Dim& width) {
  constexpr int64_t most_grids = 1024;
  const Value x = widen(columns);
  require_rank(x, 3, "the input");
  const Patches patches(op);
  const int64_t grid_count = patches.sizes[0] * patches.sizes[1];
  if (grid_count > most_grids) unsupported("the patches are too large");

  const Dim channels = divide_evenly(op.builder(), x.dim(1), grid_count);
  const Value grids = reshape(
      x, {x.dim(0), channels, grid_count, patches.count(0, height), patches.count(1, width)});
  const Shape padded = {x.dim(0), channels, patches.padded(0, height), patches.padded(1, width)};
  const Value zeros = real_constant(op.builder(), x.dtype(), 0, padded);
  Value image;
  for (int64_t grid = 0; grid < grid_count; ++grid) {
    const int64_t top = grid / patches.sizes[1] * patches.dilations[0];
    const int64_t left = grid % patches.sizes[1] * patches.dilations[1];
    const Value placed = insert(zeros, pick(grids, 2, grid), {0, 0, top, left},
                                {1, 1, patches.strides[0], patches.strides[1]});
    image = image ? image + placed : placed;
  }
  return slice(slice(image, 2, patches.paddings[0], height), 3, patches.paddings[1], width);
}

void add_rearranging_ops(OpTable& table) {
  table.add("transpose", lower_transpose);
  table.add("flip", lower_flip);
  table.add("reverse", lower_flip);
  table.add("roll", [](OpContext& op) {
    op.set(roll(op.tensor(0), op.attributes().integers("axis"), op.dims(1, "shifts")));
  });
  table.add("pixel_shuffle", on_images([](const OpContext& op, Value x) {
              return pixel_shuffle(x, positive_attribute(op, "upscale_factor"));
            }));
  table.add("pixel_unshuffle", on_images([](const OpContext& op, Value x) {
              return pixel_unshuffle(x, positive_attribute(op, "downscale_factor"));
            }));
  table.add("channel_shuffle", on_images([](const OpContext& op, Value x) {
              return channel_shuffle(x, positive_attribute(op, "groups"));
            }));
  table.add("shuffle_channel", on_images([](const OpContext& op, Value x) {
              return channel_shuffle(x, positive_attribute(op, "group"));
            }));
  table.add("temporal_shift", on_images(temporal_shift));
  table.add("unfold", lower_unfold);
  table.add("fold", lower_fold);
}

}  // namespace graphc::movement
