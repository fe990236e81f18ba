#pragma once

#include "codegen/products/product_parts.h"
#include "codegen/products/warp_product.h"

namespace graphc {

/// A warp's place in its block's tile, along each of the tile's axes.
struct WarpPlace {
  Expr row, column, depth;
};

/// The block's place among all tiles.
struct TilePlace {
  Dim batch;
  Expr row, column;
};

/// Takes a block's sums from registers to the outputs. They pass through shared memory, so that
/// whatever the tensor cores' arrangement and the result's layout, threads then have whole vectors
/// of neighbours. Where they do not all fit, they go in slabs of rows. Sums that are only ever
/// rounded to 16 bits are rounded first, which halves that traffic.
class TileEpilogue {
public:
  TileEpilogue(const Function& function, const std::vector<ProductPart>& parts,
               const TileConfig& tile, bool on_tensor_cores);

  int shared_bytes() const { return layout_.bytes() * copies(); }

  /// `is_chosen` says for each part but the last whether the block is at it.
  void write(FunctionWriter& writer, const SharedBytes& memory, const WarpProduct& sums,
             const WarpPlace& warp, const TilePlace& place,
             const std::vector<Expr>& is_chosen) const;

private:
  /// One for each right operand and each warp along the depth.
  int copies() const { return static_cast<int>(parts_[0].products.size()) * tile_.depth_warps; }
  Expr rounded_pair(const Expr& low, const Expr& high) const;
  void stage_sums(FunctionWriter& writer, const SharedBytes& memory, const WarpProduct& sums,
                  const WarpPlace& warp) const;
  void store_outputs(FunctionWriter& writer, const SharedBytes& memory, const ProductPart& part,
                     const TilePlace& place) const;
  Expr read_sums(FunctionWriter& writer, const SharedBytes& memory, size_t right, const Expr& start,
                 int lanes) const;

  const Function& function_;
  const std::vector<ProductPart>& parts_;
  TileConfig tile_;
  bool lines_are_rows_;
  bool rounds_first_;
  ir::Type type_;  ///< In shared memory.
  int slabs_ = 1;
  TileLayout layout_;  ///< Of one copy of a slab.
};

}  // namespace graphc
