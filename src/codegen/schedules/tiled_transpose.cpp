#include "codegen/schedules/tiled_transpose.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "codegen/products/tile_layout.h"
#include "codegen/scalar_code.h"
#include "codegen/value_writer.h"
#include "kernel/target.h"

namespace graphc {
namespace {

constexpr int tile_size = GpuTarget::warp_size;
/// With a shorter side, most of a tile would idle, and the cache does as well.
constexpr int64_t shortest_side = 8;
/// With the tile's extra column, a warp's vectors of this length still fall in distinct banks.
constexpr int most_lanes = 4;
constexpr int most_squares = 4;

/// Narrow values take a whole bank each. The extra column keeps a column's elements in distinct
/// banks.
int tile_bytes(DType dtype) { return tile_size * (tile_size + 1) * std::max(4, dtype_size(dtype)); }

std::optional<Tiling> tiling_of(const Node& transpose, const Shape& source) {
  const std::vector<Dim> source_strides = contiguous_strides(source);
  std::vector<Dim> extents;
  std::vector<Dim> strides;
  for (const int64_t axis : transpose.ints) {
    if (source[axis] == 1) continue;
    if (!strides.empty() && strides.back() == source_strides[axis] * source[axis]) {
      extents.back() = extents.back() * source[axis];
      strides.back() = source_strides[axis];
    } else {
      extents.push_back(source[axis]);
      strides.push_back(source_strides[axis]);
    }
  }
  const auto unit =
      extents.begin() + (std::find(strides.begin(), strides.end(), Dim(1)) - strides.begin());
  if (extents.end() - unit < 2) return std::nullopt;
  const Tiling tiling{element_count({extents.begin(), unit}), *unit,
                      element_count({unit + 1, extents.end() - 1}), extents.back()};
  const auto is_short = [](const Dim& side) {
    return side.is_constant() && side.constant() < shortest_side;
  };
  return is_short(tiling.across) || is_short(tiling.along) ? std::nullopt : std::optional(tiling);
}

}  // namespace

Dim Tiling::block_count() const {
  return outer * ceil_div(across, tile_size) * middle * ceil_div(along, tile_size * squares);
}

std::optional<Tiling> find_tiling(const Function& function, const std::vector<size_t>& outputs,
                                  int shared_bytes_left, const GpuTarget& target) {
  std::vector<NodeId> roots;
  for (const size_t output : outputs) roots.push_back(function.outputs[output]);
  const Dim elements = element_count(function.nodes[roots[0]].shape);

  std::optional<Tiling> chosen;
  int bytes = 0;
  for (const NodeId id : nodes_read_in_place(function, roots)) {
    const Node& node = function.nodes[id];
    if (node.prim != Prim::transpose || bytes + tile_bytes(node.dtype) > shared_bytes_left ||
        element_count(node.shape) != elements) {
      continue;
    }
    const std::optional<Tiling> tiling = tiling_of(node, function.nodes[node.operands[0]].shape);
    if (!chosen) chosen = tiling;
    if (tiling && tiling->across == chosen->across && tiling->middle == chosen->middle &&
        tiling->along == chosen->along) {
      chosen->transposes.push_back(id);
      bytes += tile_bytes(node.dtype);
    }
  }
  // A longer tile shares the work of finding it among more elements, where blocks are plenty.
  while (chosen && chosen->squares < most_squares &&
         2 * chosen->squares * bytes <= shared_bytes_left &&
         exact_quotient(chosen->along, 2 * chosen->squares * tile_size) &&
         provably_at_least(chosen->block_count(), 16 * target.multiprocessors))
    chosen->squares *= 2;
  return chosen;
}

void write_tiles(const ScheduleRequest& request, const Tiling& tiling,
                 const std::vector<size_t>& outputs, const Dim& block, FunctionWriter& writer) {
  const int length = tile_size * tiling.squares;
  const Shape grid = {tiling.outer, ceil_div(tiling.across, tile_size), tiling.middle,
                      ceil_div(tiling.along, length)};
  // Each count is a parameter of its own, since an index may be divided only by a plain product.
  std::array<Dim, 4> tile;
  Dim rest = block;
  for (size_t axis = grid.size(); axis-- > 0;) {
    if (grid[axis] == 1) continue;
    tile[axis] = writer.define_variable(
        "tile", writer.index(axis == 0 ? rest : mod(rest, grid[axis])), grid[axis]);
    rest = floor_div(rest, grid[axis]);
  }

  // Runs `body` for the thread's elements, with a warp's threads going across or along. It gets the
  // position, and the two indices within the tile.
  using Body = std::function<void(const Dim&, const Expr&, const Expr&)>;
  const bool has_wide_values = std::ranges::any_of(tiling.transposes, [&](NodeId id) {
    return dtype_size(request.function.nodes[id].dtype) > 4;
  });
  const auto sweep = [&](bool warp_goes_across, const Body& body) {
    const int lanes = widest_divisor(
        warp_goes_across ? tiling.across : tiling.along,
        has_wide_values ? 1
                        : std::clamp(tile_size * tile_size / request.block_size, 1, most_lanes));
    const int vectors = tile_size / lanes;
    const int lines = request.block_size / vectors;
    const Expr square = writer.open_loop("square", tiling.squares);
    const Expr round = writer.open_loop("round", (tile_size + lines - 1) / lines);
    const Expr fast = ir::thread_index() % vectors;
    const Expr slow = ir::thread_index() / vectors % lines + round * lines;
    // Gives the index in the tile too.
    const auto on_axis = [&](bool is_fast, const Expr& first, int count, const Dim& number,
                             const Dim& extent) {
      const int own_lanes = is_fast ? lanes : 1;
      const Expr within = writer.define("within", first / own_lanes + (is_fast ? fast : slow));
      TiledIndex at =
          index_in_tile(writer, writer.index(number), count / own_lanes,
                        writer.variable(ir::cast(writer.index_type(), within), count / own_lanes),
                        floor_div(extent, own_lanes));
      at.index = at.index * own_lanes + writer.lane(own_lanes);
      return std::pair(at, own_lanes > 1 ? within * own_lanes + ir::lane_index() : within);
    };
    const auto [across, a] = on_axis(warp_goes_across, 0, tile_size, tile[1], tiling.across);
    const auto [along, b] =
        on_axis(!warp_goes_across, square * tile_size, length, tile[3], tiling.along);
    writer.open_if(both(across.is_inside, along.is_inside), lanes);
    body(((tile[0] * tiling.across + across.index) * tiling.middle + tile[2]) * tiling.along +
             along.index,
         a, b);
    for (int scope = 0; scope < 3; ++scope) writer.close();
  };

  ValueWriter values(request.function, writer);
  std::vector<Expr> tiles;
  sweep(true, [&](const Dim& position, const Expr& a, const Expr& b) {
    for (const NodeId id : tiling.transposes) {
      const DType dtype = request.function.nodes[id].dtype;
      tiles.push_back(writer.declare_shared(
          fmt::format("staged{}", id), dtype_size(dtype) < 4 ? ir::Type::i32 : register_type(dtype),
          {tile_size, length + 1}));
      writer.assign(tiles.back()[a][b], values.value(id, position));
    }
  });
  writer.barrier();
  sweep(false, [&](const Dim& position, const Expr& a, const Expr& b) {
    for (size_t i = 0; i < tiles.size(); ++i) {
      const NodeId id = tiling.transposes[i];
      writer.scope().known[{id, position}] = writer.define(
          fmt::format("v{}", id), register_type(request.function.nodes[id].dtype), tiles[i][a][b]);
    }
    for (const size_t output : outputs) values.store(output, position);
  });
}

}  // namespace graphc
