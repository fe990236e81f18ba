#include "codegen/products/tile_epilogue.h"

#include <algorithm>

#include "codegen/scalar_code.h"

namespace graphc {
namespace {

/// Whether neighbouring columns are nearer in the result than neighbouring rows. A few phases of a
/// transposed convolution do not count.
bool runs_along_columns(const ProductAxes& axes) {
  for (size_t axis = axes.shape.size(); axis-- > 0;) {
    const Dim& extent = axes.shape[axis];
    if (axes.roles[axis] == ProductRole::batch ||
        (extent.is_constant() && extent.constant() < 4 && axis > 1))
      continue;
    return axes.roles[axis] == ProductRole::column;
  }
  return true;
}

/// The cast back to the operands' 16-bit type, if nothing else uses the product.
NodeId sole_rounding(const Function& function, NodeId product) {
  const DType dtype = function.nodes[function.nodes[product].operands[0]].dtype;
  if (!is_narrow_float(dtype) || std::ranges::count(function.outputs, product) > 0) return no_node;
  NodeId rounding = no_node;
  for (NodeId id = product; id < std::ssize(function.nodes); ++id) {
    const Node& node = function.nodes[id];
    if (std::ranges::count(node.operands, product) == 0) continue;
    if (rounding != no_node || node.prim != Prim::cast || node.dtype != dtype) return no_node;
    rounding = id;
  }
  return rounding;
}

bool are_all_rounded(const Function& function, const std::vector<ProductPart>& parts) {
  return std::ranges::all_of(parts, [&](const ProductPart& part) {
    return std::ranges::all_of(part.products,
                               [&](NodeId id) { return sole_rounding(function, id) != no_node; });
  });
}

}  // namespace

TileEpilogue::TileEpilogue(const Function& function, const std::vector<ProductPart>& parts,
                           const TileConfig& tile, bool on_tensor_cores)
    : function_(function),
      parts_(parts),
      tile_(tile),
      lines_are_rows_(runs_along_columns(parts[0].axes)),
      rounds_first_(on_tensor_cores && lines_are_rows_ && tile.depth_warps == 1 &&
                    are_all_rounded(function, parts)),
      type_(rounds_first_ ? ir::Type::u16
                          : storage_type(function.nodes[parts[0].products[0]].dtype)) {
  const int bytes = tile.rows * tile.columns * ir::size_of(type_) * copies();
  while (bytes / slabs_ > GpuTarget::max_static_shared_bytes) slabs_ *= 2;
  const int rows = tile.rows / slabs_;
  layout_ = {lines_are_rows_ ? rows : tile.columns,
             (lines_are_rows_ ? tile.columns : rows) * ir::size_of(type_),
             rounds_first_ ? TileLayout::Swizzle::pieces_of_16 : TileLayout::Swizzle::sums};
}

void TileEpilogue::write(FunctionWriter& writer, const SharedBytes& memory, const WarpProduct& sums,
                         const WarpPlace& warp, const TilePlace& place,
                         const std::vector<Expr>& is_chosen) const {
  const int warps_in_slab = tile_.row_warps / slabs_;
  const Expr slab = writer.open_loop("slab", slabs_, 1);
  writer.barrier();
  writer.open_if(slabs_ > 1 ? equal(warp.row / warps_in_slab, slab) : Expr());
  stage_sums(writer, memory, sums, {warp.row % warps_in_slab, warp.column, warp.depth});
  writer.close();
  writer.barrier();
  const Expr slab_number = writer.define("slab_number", place.row * slabs_ + slab);
  for (size_t i = 0; i < parts_.size(); ++i) {
    writer.open(ir::If{i + 1 < parts_.size() ? is_chosen[i] : Expr(), i > 0});
    store_outputs(writer, memory, parts_[i], {place.batch, slab_number, place.column});
    writer.close();
  }
  writer.close();
}

Expr TileEpilogue::rounded_pair(const Expr& low, const Expr& high) const {
  const bool is_half = parts_[0].axes.operand_dtype == DType::f16;
  return ir::call(is_half ? ir::Intrinsic::pack_halves : ir::Intrinsic::pack_bfloat16s,
                  ir::Type::u32, {low, high});
}

void TileEpilogue::stage_sums(FunctionWriter& writer, const SharedBytes& memory,
                              const WarpProduct& sums, const WarpPlace& warp) const {
  const int element = ir::size_of(type_);
  for (size_t right = 0; right < parts_[0].products.size(); ++right) {
    Spread rows = sums.rows();
    Spread columns = sums.columns(right);
    rows.first = warp.row * (tile_.rows / tile_.row_warps) + rows.first;
    columns.first = warp.column * (tile_.columns / tile_.column_warps) + columns.first;
    const Spread& lines = lines_are_rows_ ? rows : columns;
    const Spread& along = lines_are_rows_ ? columns : rows;
    const Expr copy = writer.define(
        "copy", (warp.depth + static_cast<int>(right) * tile_.depth_warps) * layout_.bytes());
    const Expr start = writer.define("start", layout_.offset(lines.first, along.first * element));

    const Expr line = writer.open_loop("line", lines.count);
    const Expr run = writer.open_loop("run", along.count / along.run);
    const auto sum = [&](int lane) {
      const Expr other = run * along.run + lane;
      return lines_are_rows_ ? sums.sum(right, line, other) : sums.sum(right, other, line);
    };
    const Expr vector = rounds_first_ ? rounded_pair(sum(0), sum(1))
                                      : writer.declare_vector("vector", type_, along.run);
    for (int lane = 0; lane < along.run && !rounds_first_; ++lane)
      writer.assign(vector_lane(vector, lane), sum(lane));
    const auto [near, further] =
        layout_.moved_apart(start, lines.distance(line), run * (along.spacing * element));
    memory.store(writer, copy + near, vector, further);
    writer.close();
    writer.close();
  }
}

/// Adds up the warps' shares, always in the same order. Gives the lane's sum.
Expr TileEpilogue::read_sums(FunctionWriter& writer, const SharedBytes& memory, size_t right,
                             const Expr& start, int lanes) const {
  const int width = std::min(lanes, GpuTarget::widest_access_bytes / ir::size_of(type_));
  const Expr totals = writer.declare("totals", type_, {}, {lanes});
  for (int share = 0; share < tile_.depth_warps; ++share) {
    const int copy = (static_cast<int>(right) * tile_.depth_warps + share) * layout_.bytes();
    for (int first = 0; first < lanes; first += width) {
      const Expr vector = writer.define(
          "share",
          memory.load(type_, width, layout_.moved(start, 0, first * ir::size_of(type_)) + copy));
      for (int lane = 0; lane < width; ++lane) {
        const Expr total = totals[first + lane];
        writer.assign(total,
                      share == 0 ? vector_lane(vector, lane) : total + vector_lane(vector, lane));
      }
    }
  }
  return totals[lanes > 1 ? ir::lane_index() : Expr(0)];
}

void TileEpilogue::store_outputs(FunctionWriter& writer, const SharedBytes& memory,
                                 const ProductPart& part, const TilePlace& place) const {
  const ProductAxes& axes = part.axes;
  const bool is_contiguous =
      axes.innermost_role() == (lines_are_rows_ ? ProductRole::column : ProductRole::row);
  const int lanes = is_contiguous
                        ? widest_divisor(axes.innermost_extent(),
                                         std::min(8, natural_lanes(function_, part.outputs)))
                        : 1;
  const int vectors_in_line = layout_.line_bytes / ir::size_of(type_) / lanes;
  const int threads_in_line = std::min(vectors_in_line, tile_.threads());
  const int lines_apart = tile_.threads() / threads_in_line;

  const Expr stretch = writer.open_loop("stretch", vectors_in_line / threads_in_line, 1);
  const Expr along =
      writer.define("along", stretch * threads_in_line + ir::thread_index() % threads_in_line);
  const Expr line = writer.new_name("line", ir::Type::u32);
  const Expr first_line = writer.define("first_line", ir::thread_index() / threads_in_line);
  if (lines_apart < layout_.lines) {
    // A few at once keep the epilogue's own loads in flight.
    const Expr round =
        writer.open_loop("round", layout_.lines / lines_apart,
                         layout_.lines / lines_apart > 2 && writer.index_bits() == 32 ? 2 : 1);
    writer.add(ir::Let{line, first_line + round * lines_apart});
  } else {
    writer.add(ir::Let{line, first_line});
    writer.open_if(line < layout_.lines);
  }
  const auto on_axis = [&](bool is_along, const Expr& tile, const Dim& extent) {
    const int own_lanes = is_along ? lanes : 1;
    const int count = is_along ? vectors_in_line : layout_.lines;
    const Dim within =
        writer.variable(ir::cast(writer.index_type(), is_along ? along : line), count);
    TiledIndex at = index_in_tile(writer, tile, count, within, floor_div(extent, own_lanes));
    at.index = at.index * own_lanes + writer.lane(own_lanes);
    return at;
  };
  TiledIndex row = on_axis(!lines_are_rows_, place.row, axes.rows);
  // Even where slabs divide the rows, the last tile may have slabs past them.
  if (!row.is_inside && !exact_quotient(axes.rows, tile_.rows)) {
    row.is_inside = place.row < writer.index(floor_div(axes.rows, tile_.rows / slabs_));
  }
  const TiledIndex column = on_axis(lines_are_rows_, place.column, axes.columns);
  writer.open_if(both(row.is_inside, column.is_inside), lanes);
  const Dim position = axes.result_position({place.batch, row.index, column.index});
  const Expr start =
      writer.define("start", layout_.offset(line, along * (lanes * ir::size_of(type_))));
  for (size_t right = 0; right < part.products.size(); ++right) {
    const NodeId product = part.products[right];
    writer.scope().known[{rounds_first_ ? sole_rounding(function_, product) : product, position}] =
        read_sums(writer, memory, right, start, lanes);
  }
  ValueWriter values(function_, writer);
  for (const size_t output : part.outputs) values.store(output, position);
  writer.close();
  writer.close();
  writer.close();
}

}  // namespace graphc
