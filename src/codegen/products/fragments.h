#pragma once

#include "codegen/products/warp_product.h"

// The operands of the tensor cores' instruction. A fragment is 16 elements of a tile's breadth by
// 32 bytes of its depth, in four registers of each thread, one for each half of the breadth and
// half of the depth. The instruction wants the breadth to change first in a left operand's
// registers, and the depth in a right one's.
namespace graphc {

inline constexpr int fragment_breadth = 16;
inline constexpr int fragment_depth_bytes = 32;

/// Reads a warp's fragments from a tile.
class FragmentReader {
public:
  FragmentReader(FunctionWriter& writer, const SharedBytes& memory, const WarpSlice& slice,
                 bool is_left);

  /// Fills an array of four registers. `across` and `step` count fragments within the slice.
  void read(const Expr& fragment, const Expr& stage, const Expr& across, const Expr& step) const;

private:
  FunctionWriter& writer_;
  const SharedBytes& memory_;
  OperandTile tile_;
  bool is_left_;
  Expr start_;
};

/// Adds a left fragment times one half of a right one, which is 8 columns, to four sums. Those are
/// for the rows `lane / 4` and 8 more, each at the columns `2 * (lane % 4)` and the next.
void write_mma(FunctionWriter& writer, DType dtype, const Expr& sums, const Expr& left,
               const Expr& right, const Expr& half);

/// The thread's number in its warp.
inline Expr warp_lane() { return ir::thread_index() % GpuTarget::warp_size; }

}  // namespace graphc
