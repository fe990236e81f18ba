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
};

enum class ProductForm : uint8_t {
  direct,    ///< A thread sums each result alone: depthwise filters, and tiny matrices.
  few_rows,  ///< One operand is a few vectors, and the other is streamed past them once.
  tiles,
};

/// The most rows, or columns, of the `few_rows` form.
inline constexpr int64_t most_few_rows = 4;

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

/// Into how many pieces to cut each sum, for a second launch to add up; 1 where that does not pay.
int64_t split_count(const ProductSize& size, const GpuTarget& target);

}  // namespace graphc
