#include "kernel/product_cost.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

namespace graphc {
namespace {

// For one multiprocessor of an H100, in cycles.
constexpr double fmas_per_cycle = 128;
constexpr double half_mma_fmas_per_cycle = 2560;
constexpr double shared_bytes_per_cycle = 128;
constexpr double cache_bytes_per_cycle = 28;
constexpr double load_latency = 600;
constexpr double launch_cycles = 2500;
/// The instructions that find and fetch one element through a window.
constexpr double gather_instructions = 10;
/// Without tensor cores. One load from shared memory takes four factors.
constexpr double instructions_for_factor = 0.75;

constexpr double shared_bytes_in_all = 200 * 1024;
constexpr int64_t longest_direct_sum = 64;

int64_t pieces_of(int64_t extent, int64_t piece) { return (extent + piece - 1) / piece; }

int line_bytes(const ProductSize& size, const TileConfig& tile) {
  return (tile.rows + size.linked * tile.columns) * dtype_size(size.dtype);
}

int shared_bytes_of(const ProductSize& size, const TileConfig& tile) {
  return tile.stages * tile.depth * line_bytes(size, tile);
}

/// The best way to lay out warps and stages for a tile of this face.
std::optional<TileConfig> tile_with(int rows, int columns, int shared_bytes,
                                    const ProductSize& size, const GpuTarget& target) {
  const bool tensor_cores = uses_tensor_cores(size, target);
  const int element = dtype_size(size.dtype);
  const int sums = rows * columns * size.linked;
  // Without asynchronous copies, the next tile waits in registers too.
  const int most_sums_each = size.dtype == DType::f64                                     ? 16
                             : tensor_cores && target.has_async_copies() && !size.gathers ? 128
                                                                                          : 64;
  // A few rows leave a warp so little to multiply that more warps would mostly add bookkeeping.
  const int fewest_warps = std::min(size.rows, size.columns) <= most_few_rows ? 2 : 4;
  const int warps = std::max(fewest_warps, sums / (GpuTarget::warp_size * most_sums_each));
  if (warps > 8) return std::nullopt;

  TileConfig tile{rows, columns};
  const int face_warps = std::clamp(sums / (size.dtype == DType::f64 ? 512 : 1024), 1, warps);
  while (tile.row_warps * tile.column_warps < face_warps) {
    const int warp_rows = rows / tile.row_warps;
    const int warp_columns = columns / tile.column_warps;
    const bool splits_rows =
        warp_columns == 16 || (warp_rows > 16 && warp_rows >= warp_columns * size.linked);
    (splits_rows ? tile.row_warps : tile.column_warps) *= 2;
  }
  tile.depth_warps = warps / face_warps;
  // The sums leave through shared memory, at least a row of warps at a time.
  const int sum_bytes = std::max(element, 4);
  if (sums / tile.row_warps * tile.depth_warps * sum_bytes > GpuTarget::max_static_shared_bytes)
    return std::nullopt;

  const int least_depth =
      std::max(tile.depth_warps * (tensor_cores ? 32 / element : 4), 32 / element);
  const int64_t useful_depth =
      std::bit_ceil(static_cast<uint64_t>(std::min<int64_t>(size.depth, 256 / element)));
  tile.depth = least_depth;
  const int most_stage_bytes = shared_bytes / 3;
  const int budget = size.gathers ? most_stage_bytes * element / 4 : most_stage_bytes;
  while (tile.depth < useful_depth && 2 * tile.depth * line_bytes(size, tile) <= budget)
    tile.depth *= 2;
  const int fitting = shared_bytes / (tile.depth * line_bytes(size, tile));
  if (fitting < 2) return std::nullopt;
  const int64_t wanted =
      target.has_async_copies() ? std::clamp<int64_t>(pieces_of(size.depth, tile.depth), 2, 4) : 2;
  tile.stages = std::min(fitting, static_cast<int>(wanted));
  return tile;
}

/// sm_80 is the A100's own architecture, so there its number decides how the waves fall.
int multiprocessors_at_work(const GpuTarget& target) {
  return target.architecture == 80 ? 108 : target.multiprocessors;
}

double estimated_cycles(const ProductSize& size, const TileConfig& tile, const GpuTarget& target) {
  const double element = dtype_size(size.dtype);
  const double columns = tile.columns * size.linked;
  const double fmas = tile.rows * columns;
  const double fragments = tile.rows * tile.column_warps + columns * tile.row_warps;
  const double fetch_instructions = size.gathers ? gather_instructions * tile.rows : 0;
  const double waves = std::ceil(block_count(size, tile) / multiprocessors_at_work(target));
  // For each step of the depth.
  double cycles = (tile.rows + columns) * element / cache_bytes_per_cycle;
  if (uses_tensor_cores(size, target)) {
    cycles = std::max({cycles, fmas * element / 2 / half_mma_fmas_per_cycle,
                       (fragments + tile.rows + columns) * element / shared_bytes_per_cycle,
                       fetch_instructions / fmas_per_cycle});
  } else {
    // A warp's threads stand 4 by 8, and each fetches a factor for each of its rows and columns.
    const double warp_rows = static_cast<double>(tile.rows) / tile.row_warps;
    const double warp_columns = columns / tile.column_warps;
    const double factors =
        GpuTarget::warp_size * tile.row_warps * tile.column_warps *
        (std::min(warp_rows, warp_columns) / 4 + std::max(warp_rows, warp_columns) / 8);
    const double instructions = fmas + factors * instructions_for_factor + 2 * fetch_instructions;
    // A warp that is alone on its scheduler leaves gaps that no other fills.
    const double gaps = waves * tile.threads() <= fmas_per_cycle ? 2 : 1;
    cycles = std::max({cycles, gaps * instructions / fmas_per_cycle,
                       (factors + 2 * (tile.rows + columns)) * element / shared_bytes_per_cycle});
  }
  const auto steps = static_cast<double>(pieces_of(size.depth, tile.depth));
  const double block = steps * (tile.depth * cycles + 40) +
                       fmas * (1 + tile.depth_warps) * 4 / shared_bytes_per_cycle + 150;
  // Up to three blocks share a multiprocessor, and hide each other's waiting.
  const double resident = std::clamp(
      std::floor(std::min(shared_bytes_in_all / shared_bytes_of(size, tile), 40000 / fmas)), 1.0,
      3.0);
  const double waiting =
      std::ceil(waves / resident) * (steps / (tile.stages - 1) + 1) * load_latency;
  return std::max(waves * block, waiting) + 0.25 * std::min(waves * block, waiting);
}

bool fills(double blocks, const GpuTarget& target) {
  return 11 * blocks >= 10 * target.multiprocessors;
}

}  // namespace

int64_t most_streamed_rows(int64_t columns, const GpuTarget& target) {
  // Where even the smallest tiles are too few, more rows are better taken a few at a time.
  return columns / 16 < target.multiprocessors / 2 ? 4 * most_few_rows : most_few_rows;
}

ProductForm form_of(const ProductSize& size, const GpuTarget& target) {
  const int64_t narrow = std::min(size.rows, size.columns);
  const int64_t wide = std::max(size.rows, size.columns);
  if (narrow == 0 || size.batches == 0 || size.depth <= 2) return ProductForm::direct;
  const bool is_narrow = narrow <= most_few_rows && (size.has_window || size.depth <= 16);
  if ((wide <= 8 || is_narrow) && size.depth <= longest_direct_sum) return ProductForm::direct;
  const bool is_depthwise = size.has_window && narrow == 1 && size.rows > size.depth;
  if (is_depthwise) return ProductForm::direct;
  // The tensor cores take a third of the instructions even for one row, where whole 128-byte lines
  // of the matrix give every multiprocessor a block.
  const bool streams_through_tiles = is_narrow_float(size.dtype) && target.has_async_copies() &&
                                     !size.has_window && wide % 8 == 0 && size.depth % 8 == 0 &&
                                     fills_gpu(size, {64, 64}, target);
  return narrow <= most_few_rows && !streams_through_tiles ? ProductForm::few_rows
                                                           : ProductForm::tiles;
}

std::string to_string(const TileConfig& tile) {
  return fmt::format("tile={}x{}x{} warps={}x{}x{} stages={}", tile.rows, tile.columns, tile.depth,
                     tile.row_warps, tile.column_warps, tile.depth_warps, tile.stages);
}

bool uses_tensor_cores(const ProductSize& size, const GpuTarget& target) {
  return (size.tf32 || size.dtype != DType::f32) && target.has_tensor_cores_for(size.dtype);
}

std::vector<TileConfig> ranked_tiles(const ProductSize& size, const GpuTarget& target) {
  std::vector<std::pair<double, TileConfig>> timed;
  for (int rows = uses_tensor_cores(size, target) ? 256 : 128; rows >= 16; rows /= 2) {
    for (int columns = 128; columns >= 16; columns /= 2) {
      if (rows / 2 >= std::max<int64_t>(size.rows, 16) ||
          columns / 2 >= std::max<int64_t>(size.columns, 16))
        continue;
      const auto tile = tile_with(rows, columns, GpuTarget::max_static_shared_bytes, size, target);
      if (!tile) continue;
      timed.emplace_back(cost_of_tiles(size, *tile, target), *tile);
      // Only the tensor cores are quick enough to run out of tiles.
      if (!uses_tensor_cores(size, target) || rows * columns * size.linked < 128 * 128) continue;
      const auto deeper = tile_with(rows, columns, target.max_shared_bytes(), size, target);
      if (!deeper || shared_bytes_of(size, *deeper) <= GpuTarget::max_static_shared_bytes) continue;
      timed.emplace_back(
          target.prefers_dynamic_shared ? cost_of_tiles(size, *deeper, target) : HUGE_VAL, *deeper);
    }
  }
  std::stable_sort(timed.begin(), timed.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<TileConfig> tiles;
  tiles.reserve(timed.size());
  for (const auto& entry : timed) tiles.push_back(entry.second);
  return tiles;
}

double block_count(const ProductSize& size, const TileConfig& tile) {
  return static_cast<double>(size.batches) * static_cast<double>(pieces_of(size.rows, tile.rows)) *
         static_cast<double>(pieces_of(size.columns, tile.columns));
}

bool fills_gpu(const ProductSize& size, const TileConfig& tile, const GpuTarget& target) {
  return fills(block_count(size, tile), target);
}

double cost_of_tiles(const ProductSize& size, const TileConfig& tile, const GpuTarget& target) {
  const double blocks = block_count(size, tile);
  const double idling = fills(blocks, target) ? 1 : fills(2 * blocks, target) ? 1.5 : 2;
  return estimated_cycles(size, tile, target) * idling;
}

double cost_of_few_rows(const ProductSize& size, const GpuTarget& target) {
  // A block takes at least a sector's width of the streamed operand.
  const double streamed = static_cast<double>(size.batches) *
                          static_cast<double>(std::max(size.rows, size.columns)) *
                          dtype_size(size.dtype);
  const double busy = std::clamp(streamed / 32, 1.0, static_cast<double>(target.multiprocessors));
  return load_latency + streamed * static_cast<double>(size.depth) / (busy * cache_bytes_per_cycle);
}

double cost_of_joining(const ProductSize& size, int64_t pieces, const GpuTarget& target) {
  const double results = static_cast<double>(size.batches) * static_cast<double>(size.rows) *
                         static_cast<double>(size.columns);
  const double partial_bytes = 2 * 4 * results * static_cast<double>(pieces);
  return launch_cycles + load_latency +
         partial_bytes / (target.multiprocessors * cache_bytes_per_cycle / 2);
}

}  // namespace graphc
