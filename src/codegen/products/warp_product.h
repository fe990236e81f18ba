#pragma once

#include <memory>
#include <vector>

#include "codegen/products/tile_loader.h"

namespace graphc {

/// Which rows, or columns, of a warp's results one thread has: runs of neighbours, evenly spaced.
struct Spread {
  Expr first;
  int count = 0;
  int run = 1;
  int spacing = 0;

  /// How far the thread's element with this number lies from its first.
  Expr distance(const Expr& element) const {
    return run == 1 ? element * spacing : element / run * spacing + element % run;
  }
};

/// The part of a tile that a warp multiplies: a range of its breadth, and one of its depth.
struct WarpSlice {
  OperandTile tile;
  Expr first_across, first_step;
  int breadth = 0, depth = 0;
};

/// A warp's sums, in its threads' registers: of one left tile times each of some right ones.
class WarpProduct {
public:
  virtual ~WarpProduct() = default;

  /// Adds the products of the tiles in the stage that starts at this byte.
  virtual void multiply(const Expr& stage) = 0;

  /// The same, with another product's sums as the left operand, rounded to this one's dtype. The
  /// right tile is in the first stage. Only for 16-bit types on the tensor cores.
  virtual void multiply_sums_of(const WarpProduct& left) = 0;

  virtual Spread rows() const = 0;
  virtual Spread columns(size_t right) const = 0;
  /// By the numbers of its row and column among the thread's own.
  virtual Expr sum(size_t right, const Expr& row, const Expr& column) const = 0;
};

// These write the sums' declarations.

std::unique_ptr<WarpProduct> make_tensor_core_product(FunctionWriter& writer,
                                                      const SharedBytes& memory,
                                                      const WarpSlice& left,
                                                      const std::vector<WarpSlice>& rights);
/// With one fused multiply and add for each term. `product` says what the factors are.
std::unique_ptr<WarpProduct> make_scalar_product(FunctionWriter& writer, const SharedBytes& memory,
                                                 const Node& product, const WarpSlice& left,
                                                 const std::vector<WarpSlice>& rights);

}  // namespace graphc
