// Depthwise convolutions. Neighbouring results along a line of the image share most of their
// windows, so a thread takes a strip of them. With channels last, it also takes a vector of
// channels.

#include <algorithm>

#include "codegen/products/product_parts.h"
#include "codegen/scalar_code.h"
#include "codegen/value_writer.h"
#include "kernel/operand_views.h"

namespace graphc {
namespace {

constexpr int64_t most_unrolled_taps = 49;
constexpr int64_t typical_extent = 8;
constexpr int most_sums = 16;

/// The result as [outer, along, inner], where `along` is the last axis of the image.
struct Strips {
  Dim outer, along, inner;
  int length = 1;
  int lanes = 1;  ///< Of `inner`.

  Dim count() const { return outer * floor_div(along, length) * floor_div(inner, lanes); }
};

Strips strips_of(const ScheduleRequest& request, const ProductPart& part) {
  const ProductAxes& axes = part.axes;
  const auto last_row = std::find(axes.roles.rbegin(), axes.roles.rend(), ProductRole::row);
  const auto inner = axes.shape.end() - (last_row - axes.roles.rbegin());
  Strips strips{element_count({axes.shape.begin(), inner - 1}), *(inner - 1),
                element_count({inner, axes.shape.end()})};
  if (axes.innermost_role() == ProductRole::batch) {
    strips.lanes = widest_divisor(axes.innermost_extent(),
                                  std::min(8, natural_lanes(request.function, part.outputs)));
  }
  strips.length = widest_divisor(strips.along, std::min(4, most_sums / strips.lanes));
  const int64_t threads_to_fill = int64_t{request.target.multiprocessors} * request.block_size;
  while (strips.length > 1 && typical_value(strips.count(), typical_extent) < threads_to_fill)
    strips.length /= 2;
  return strips;
}

/// How many taps are spelled out: all, or whole lines of the filter, within a loop over the rest.
int64_t unrolled_taps(const Node& windows, const std::vector<Node>& nodes) {
  const int64_t depth = windows.shape.back().constant();
  if (depth <= most_unrolled_taps) return depth;
  const Shape& axes =
      windows.prim == Prim::reshape ? nodes[windows.operands[0]].shape : windows.shape;
  int64_t taps = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend() && axis->is_constant(); ++axis) {
    int64_t part = most_unrolled_taps / taps;
    while (axis->constant() % part != 0 || depth / taps % part != 0) --part;
    taps *= part;
    if (part != axis->constant()) break;
  }
  return taps;
}

}  // namespace

Schedule schedule_direct_product(const ScheduleRequest& request) {
  const Function& function = request.function;
  const std::vector<ProductPart> parts = find_product_parts(function);
  const ProductPart& part = parts[0];
  const ProductAxes& axes = part.axes;
  const Node& product = function.nodes[part.products[0]];
  if (parts.size() > 1 || part.products.size() > 1 || request.is_compact() || axes.rows == 1 ||
      element_count(axes.shape) == 0 ||
      !is_seen_through_window(product.operands[0], function.nodes) || !axes.depth.is_constant()) {
    return schedule_elementwise(request);
  }

  const Strips strips = strips_of(request, part);
  Schedule schedule{"",
                    FunctionWriter(request.index_bits),
                    ceil_div(strips.count(), request.block_size),
                    {request.block_size, 1},
                    request.block_size};
  FunctionWriter& writer = schedule.writer;
  ValueWriter values(function, writer);
  const Expr number =
      writer.define("item", ir::cast(writer.index_type(), ir::block_index()) * request.block_size +
                                ir::thread_index());
  writer.open_if(number < writer.index(strips.count()));
  const Dim item = writer.variable(number, strips.count());
  const Dim vectors = floor_div(strips.inner, strips.lanes);
  const Dim lane = writer.lane(strips.lanes);
  const auto position_of = [&](const Dim& place) {
    return (floor_div(item, vectors) * strips.length + place) * strips.inner +
           mod(item, vectors) * strips.lanes + lane;
  };
  const Expr sums = writer.declare("sums", register_type(product.dtype),
                                   constant_code(product.dtype, 0), {strips.length, strips.lanes});
  const Expr own_lane = strips.lanes > 1 ? ir::lane_index() : Expr(0);

  // Each position is spelled out, so an element that two windows share is found to be known.
  const int64_t taps = unrolled_taps(function.nodes[product.operands[0]], function.nodes);
  const bool loops = taps < axes.depth.constant();
  Dim first_tap = 0;
  if (loops) {
    const Dim rounds = floor_div(axes.depth, taps);
    first_tap =
        writer.variable(writer.open_loop("round", writer.index(rounds), 1, strips.lanes), rounds) *
        taps;
  } else {
    writer.open_braces(strips.lanes);
  }
  for (int64_t own_tap = 0; own_tap < taps; ++own_tap) {
    const Dim tap = first_tap + own_tap;
    for (int place = 0; place < strips.length; ++place) {
      const ProductAxes::Index at = axes.index_at(position_of(place));
      const Expr left =
          values.value(product.operands[0], axes.left_position(at.batch, at.row, tap));
      const Expr right =
          values.value(product.operands[1], axes.right_position(at.batch, tap, at.column));
      const Expr sum = sums[place][own_lane];
      writer.assign(sum, ir::math("fma", {factor_code(product, axes.operand_dtype, left),
                                          factor_code(product, axes.operand_dtype, right), sum}));
    }
  }
  writer.close();

  const auto store = [&](const Dim& position, const Expr& sum) {
    writer.scope().known[{part.products[0], position}] = sum;
    for (const size_t output : part.outputs) values.store(output, position);
    writer.close();
  };
  if (strips.inner == 1 && strips.length > 1) {
    writer.open_braces(strips.length);
    store(position_of(writer.lane(strips.length)), sums[ir::lane_index()][0]);
  } else {
    const Expr place = writer.open_loop("place", strips.length, ir::For::unroll_all, strips.lanes);
    store(position_of(writer.variable(place, strips.length)), sums[place][own_lane]);
  }
  writer.close();
  return schedule;
}

}  // namespace graphc
