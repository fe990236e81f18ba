#include "codegen/products/fragments.h"

namespace graphc {

using ir::Intrinsic;
using ir::Type;

FragmentReader::FragmentReader(FunctionWriter& writer, const SharedBytes& memory,
                               const WarpSlice& slice, bool is_left)
    : writer_(writer), memory_(memory), tile_(slice.tile), is_left_(is_left) {
  const int element = dtype_size(tile_.dtype);
  const Expr lane = warp_lane();
  // For ldmatrix, each eight threads give the lines of one register's matrix. It cannot transpose
  // 32-bit elements, so there each thread reads its own.
  const Expr breadth_half = is_left ? lane / 8 % 2 : lane / 16;
  const Expr depth_half = is_left ? lane / 16 : lane / 8 % 2;
  const Expr start =
      tile_.along_depth ? tile_.layout.offset(slice.first_across + breadth_half * 8 + lane % 8,
                                              slice.first_step * element + depth_half * 16)
      : element == 2    ? tile_.layout.offset(slice.first_step + depth_half * 8 + lane % 8,
                                              slice.first_across * element + breadth_half * 16)
                        : tile_.layout.offset(slice.first_step + lane % 4,
                                              (slice.first_across + lane / 4) * element);
  start_ = writer.define("fragments", ir::call(Intrinsic::pinned, Type::u32, {start}));
}

void FragmentReader::read(const Expr& fragment, const Expr& stage, const Expr& across,
                          const Expr& step) const {
  const int element = dtype_size(tile_.dtype);
  const auto offset = [&](const Expr& line, const Expr& byte) {
    return stage + tile_.layout.moved(start_, line, byte) + tile_.first_byte;
  };
  const Expr line =
      tile_.along_depth ? across * fragment_breadth : step * (fragment_depth_bytes / element);
  const Expr byte =
      tile_.along_depth ? step * fragment_depth_bytes : across * (fragment_breadth * element);
  if (tile_.along_depth || element == 2) {
    writer_.call(tile_.along_depth ? Intrinsic::load_matrices : Intrinsic::load_transposed_matrices,
                 {fragment, memory_.address(offset(line, byte))});
  } else {
    for (int i = 0; i < 4; ++i) {
      writer_.assign(fragment[is_left_ ? i : i % 2 * 2 + i / 2],
                     memory_.load(Type::u32, 1, offset(line + i / 2 * 4, byte + i % 2 * 32)));
    }
  }
  // The tensor cores would cut the extra bits off.
  for (int i = 0; i < 4 && tile_.dtype == DType::f32; ++i) {
    const Expr number = ir::call(Intrinsic::float_from_bits, Type::f32, {fragment[i]});
    writer_.assign(fragment[i],
                   ir::call(Intrinsic::float_to_bits, Type::u32,
                            {ir::call(Intrinsic::round_to_tf32, Type::f32, {number})}));
  }
}

void write_mma(FunctionWriter& writer, DType dtype, const Expr& sums, const Expr& left,
               const Expr& right, const Expr& half) {
  const Intrinsic mma = dtype == DType::f16    ? Intrinsic::mma_half
                        : dtype == DType::bf16 ? Intrinsic::mma_bfloat16
                                               : Intrinsic::mma_tf32;
  writer.call(mma, {sums, left, right[half * 2], right[half * 2 + 1]});
}

}  // namespace graphc
