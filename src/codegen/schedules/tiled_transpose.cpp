#include "codegen/schedules/tiled_transpose.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "codegen/scalar_code.h"
#include "codegen/value_writer.h"
#include "kernel/target.h"

namespace graphc {
namespace {

constexpr int tile_size = target::warp_size;
/// With a shorter side, most of a tile would idle, and the cache does as well.
constexpr int64_t shortest_side = 8;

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
  return outer * ceil_div(across, tile_size) * middle * ceil_div(along, tile_size);
}

std::optional<Tiling> find_tiling(const Function& function, const std::vector<size_t>& outputs,
                                  int shared_bytes_left) {
  std::vector<NodeId> roots;
  for (const size_t output : outputs) roots.push_back(function.outputs[output]);
  const Dim elements = element_count(function.nodes[roots[0]].shape);

  std::optional<Tiling> chosen;
  for (const NodeId id : nodes_read_in_place(function, roots)) {
    const Node& node = function.nodes[id];
    if (node.prim != Prim::transpose || tile_bytes(node.dtype) > shared_bytes_left ||
        element_count(node.shape) != elements) {
      continue;
    }
    const std::optional<Tiling> tiling = tiling_of(node, function.nodes[node.operands[0]].shape);
    if (!chosen) chosen = tiling;
    if (tiling && tiling->across == chosen->across && tiling->middle == chosen->middle &&
        tiling->along == chosen->along) {
      chosen->transposes.push_back(id);
      shared_bytes_left -= tile_bytes(node.dtype);
    }
  }
  return chosen;
}

void write_tiles(const ScheduleRequest& request, const Tiling& tiling,
                 const std::vector<size_t>& outputs, const Dim& block, FunctionWriter& writer) {
  const Shape grid = {tiling.outer, ceil_div(tiling.across, tile_size), tiling.middle,
                      ceil_div(tiling.along, tile_size)};
  // Each count is a parameter of its own, since an index may be divided only by a plain product.
  std::array<Dim, 4> tile;
  Dim rest = block;
  for (size_t axis = grid.size(); axis-- > 0;) {
    if (grid[axis] == 1) continue;
    tile[axis] = writer.define_variable(
        "tile", writer.index(axis == 0 ? rest : mod(rest, grid[axis])), grid[axis]);
    rest = floor_div(rest, grid[axis]);
  }

  // Runs `body` for the thread's elements, with a warp's threads going across or along.
  const auto sweep = [&](bool warp_goes_across, const std::function<void(const Dim&)>& body) {
    const std::string fast = fmt::format("threadIdx.x % {}", tile_size);
    const std::string slow = fmt::format("threadIdx.x / {} + line", tile_size);
    writer.open(fmt::format("#pragma unroll\nfor (unsigned line = 0; line < {}; line += {})",
                            tile_size, request.block_size / tile_size));
    writer.add(fmt::format("const unsigned a = {}, b = {};", warp_goes_across ? fast : slow,
                           warp_goes_across ? slow : fast));
    const Code across = writer.define("across", writer.index_type(),
                                      {writer.index(tile[1] * tile_size).text + " + a"});
    const Code along = writer.define("along", writer.index_type(),
                                     {writer.index(tile[3] * tile_size).text + " + b"});
    const std::string across_end = writer.index(tiling.across).text;
    writer.open(fmt::format("if ({} < {} && {} < {})", across.text, across_end, along.text,
                            writer.index(tiling.along).text));
    const Dim row = tile[0] * tiling.across + writer.variable(across, tiling.across);
    body((row * tiling.middle + tile[2]) * tiling.along + writer.variable(along, tiling.along));
    writer.close();
    writer.close();
  };

  ValueWriter values(request.function, writer);
  std::vector<std::string> cells;
  sweep(true, [&](const Dim& position) {
    for (const NodeId id : tiling.transposes) {
      const DType dtype = request.function.nodes[id].dtype;
      const std::string name = writer.unique_name(fmt::format("staged{}", id));
      writer.declare_shared(
          fmt::format("{} {}[{}][{}]", dtype_size(dtype) < 4 ? "int" : register_type(dtype), name,
                      tile_size, tile_size + 1),
          tile_bytes(dtype));
      cells.push_back(name + "[a][b]");
      writer.add(fmt::format("{} = {};", cells.back(), values.value(id, position).text));
    }
  });
  writer.add("__syncthreads();");
  sweep(false, [&](const Dim& position) {
    for (size_t i = 0; i < cells.size(); ++i) {
      const NodeId id = tiling.transposes[i];
      writer.scope().known[{id, position}] = writer.define(
          fmt::format("v{}", id), register_type(request.function.nodes[id].dtype), {cells[i]});
    }
    for (const size_t output : outputs) values.store(output, position);
  });
}

}  // namespace graphc
