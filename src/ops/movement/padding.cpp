#include "ops/movement/axes.h"
#include "ops/movement/families.h"

namespace graphc::movement {
namespace {

/// Where each position of a padded axis reads from, for the modes that repeat the contents.
Value source_positions(Builder& builder, const std::string& mode, const Dim& extent,
                       const Dim& before, const Dim& after) {
  const Value shifted =
      positions(builder, extent + before + after, 0, 1) - size_value(builder, before);
  // A gather clamps its indices.
  if (mode == "replicate") return shifted;
  if (mode == "circular") return floor_remainder(shifted, size_value(builder, extent));
  if (mode != "reflect") unsupported("the padding mode '" + mode + "'");
  builder.require_at_least(extent - 1, before);
  builder.require_at_least(extent - 1, after);
  const Value mirrored = unary(Prim::abs, shifted);
  return minimum(mirrored, size_value(builder, 2 * (extent - 1)) - mirrored);
}

/// Pads consecutive axes. `amounts` holds the amount before and the amount after for each.
Value pad_with_constant(Value x, int first_axis, const std::vector<Dim>& amounts, Value fill) {
  Shape before(x.rank(), 0), after(x.rank(), 0);
  for (size_t i = 0; 2 * i < amounts.size(); ++i) {
    const int axis = first_axis + static_cast<int>(i);
    const auto cropped = [](const Dim& amount) {
      return amount.is_constant() ? min(amount, 0) : 0;
    };
    x = pad_axis(x, axis, cropped(amounts[2 * i]), cropped(amounts[2 * i + 1]), fill);
    before[axis] = amounts[2 * i] - cropped(amounts[2 * i]);
    after[axis] = amounts[2 * i + 1] - cropped(amounts[2 * i + 1]);
  }
  return pad(x, before, after, fill);
}

Value pad_with_contents(Value x, int first_axis, const std::vector<Dim>& amounts,
                        const std::string& mode) {
  Shape shape = x.shape();
  std::vector<GatherIndex> sources = same_axes(x.rank());
  for (size_t i = 0; 2 * i < amounts.size(); ++i) {
    const int axis = first_axis + static_cast<int>(i);
    if (amounts[2 * i] == 0 && amounts[2 * i + 1] == 0) continue;
    const Value source =
        source_positions(x.builder(), mode, shape[axis], amounts[2 * i], amounts[2 * i + 1]);
    shape[axis] = source.dim(0);
    sources[axis] = with_trailing_axes(source, x.rank() - axis);
  }
  return gather(x, sources, shape);
}

void lower_pad(OpContext& op) {
  const Value x = op.tensor(0);
  const Shape amounts = to_shape(op.attributes().integers("paddings"));
  require_count(amounts.size(), 2 * x.shape().size(), "paddings");
  op.set(pad_with_constant(x, 0, amounts, op.scalar(1, "pad_value", x.dtype(), 0)));
}

void lower_pad3d(OpContext& op) {
  const Value x = op.tensor(0);
  require_rank(x, 5, "the input");
  const std::vector<Dim> listed = op.dims(1, "paddings");
  require_count(listed.size(), 6, "paddings");
  // The op lists the width first and the depth last.
  const std::vector<Dim> amounts = {listed[4], listed[5], listed[2],
                                    listed[3], listed[0], listed[1]};
  const int first_axis = is_channel_last(op) ? 1 : 2;
  const std::string mode = op.attributes().text("mode", "constant");
  if (mode != "constant") return op.set(pad_with_contents(x, first_axis, amounts, mode));
  const Value fill = real_constant(op.builder(), DType::f64, op.attributes().real("pad_value", 0));
  op.set(pad_with_constant(x, first_axis, amounts, cast(fill, x.dtype())));
}

}  // namespace

void add_padding_ops(OpTable& table) {
  table.add("pad", lower_pad);
  table.add("pad3d", lower_pad3d);
}

}  // namespace graphc::movement
