#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernel/target.h"

// How a product is best computed. The times here are estimates, and only ever compare choices.
namespace graphc {

struct ProductSize {
  int64_t batches = 1, rows = 1, columns = 1, depth = 1;
  DType dtype = DType::f32;  ///< Of the operands.
  bool tf32 = false;
  /// How many right operands a block multiplies with one left one.
  int linked = 1;
  bool has_window = false;  ///< Its left operand is read through one.
  bool gathers = false;     ///< That operand is fetched element by element.

  auto operator<=>(const ProductSize&) const = default;
};

enum class ProductForm : uint8_t {
  direct,    ///< A thread sums each result alone: depthwise filters, and tiny matrices.
  few_rows,  ///< One operand is a few vectors, and the other is streamed past them once.
  tiles,
};

/// The most rows, or columns, of the `few_rows` form.
inline constexpr int64_t most_few_rows = 4;

/// Up to how many rows of unknown number that form takes, `most_few_rows` at a time.
int64_t most_streamed_rows(int64_t columns, const GpuTarget& target);

ProductForm form_of(const ProductSize& size, const GpuTarget& target);

/// A block's share of a product. All are powers of two, apart from `stages`.
struct TileConfig {
  int rows = 0, columns = 0, depth = 0;
  /// The warps along each of those. Warps along the depth add up their sums at the end.
  int row_warps = 1, column_warps = 1, depth_warps = 1;
  int stages = 2;  ///< Tiles in shared memory at once.

  int threads() const { return row_warps * column_warps * depth_warps * GpuTarget::warp_size; }
  bool operator==(const TileConfig&) const = default;
};

/// Such as "tile=128x64x32 warps=2x2x1 stages=3".
std::string to_string(const TileConfig& tile);

bool uses_tensor_cores(const ProductSize& size, const GpuTarget& target);

/// The tiles that can compute it, quickest first. There is always one. Those that need dynamic
/// shared memory come last, unless the target prefers them.
std::vector<TileConfig> ranked_tiles(const ProductSize& size, const GpuTarget& target);

double block_count(const ProductSize& size, const TileConfig& tile);
/// Whether blocks of this tile would keep nearly every multiprocessor at work.
bool fills_gpu(const ProductSize& size, const TileConfig& tile, const GpuTarget& target);

/// The cycles with this tile, and a penalty if it leaves multiprocessors idle.
double cost_of_tiles(const ProductSize& size, const TileConfig& tile, const GpuTarget& target);
double cost_of_few_rows(const ProductSize& size, const GpuTarget& target);
/// Of the launch that adds up this many pieces of each sum.
double cost_of_joining(const ProductSize& size, int64_t pieces, const GpuTarget& target);

}  // namespace graphc
