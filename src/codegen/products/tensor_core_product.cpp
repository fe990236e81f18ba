#include "codegen/products/fragments.h"
#include "codegen/scalar_code.h"

namespace graphc {
namespace {

class TensorCoreProduct final : public WarpProduct {
public:
  TensorCoreProduct(FunctionWriter& writer, const SharedBytes& memory, const WarpSlice& left,
                    const std::vector<WarpSlice>& rights)
      : writer_(writer),
        dtype_(left.tile.dtype),
        row_fragments_(left.breadth / fragment_breadth),
        column_fragments_(rights[0].breadth / fragment_breadth),
        steps_(left.depth * dtype_size(dtype_) / fragment_depth_bytes),
        left_(writer, memory, left, true) {
    for (const WarpSlice& right : rights) {
      rights_.emplace_back(writer, memory, right, false);
      sums_.push_back(writer.declare("sums", ir::Type::f32, constant_code(DType::f32, 0),
                                     {row_fragments_, 2 * column_fragments_, 4}));
    }
  }

  void multiply(const Expr& stage) override {
    const Expr step = writer_.open_loop("step", steps_);
    multiply_step(read_all(left_, row_fragments_, stage, step), stage, step);
    writer_.close();
  }

  /// A thread has its sums where a left fragment has its elements, so nothing is exchanged.
  void multiply_sums_of(const WarpProduct& left) override {
    const Expr step = writer_.open_loop("step", steps_);
    const Expr fragments = writer_.declare("factors", ir::Type::u32, {}, {row_fragments_, 4});
    const Expr across = writer_.open_loop("across", row_fragments_);
    for (int i = 0; i < 4; ++i) {
      const Expr row = across * 2 + i % 2;
      const Expr column = step * 4 + i / 2 * 2;
      writer_.assign(
          fragments[across][i],
          ir::call(
              dtype_ == DType::f16 ? ir::Intrinsic::pack_halves : ir::Intrinsic::pack_bfloat16s,
              ir::Type::u32, {left.sum(0, row, column), left.sum(0, row, column + 1)}));
    }
    writer_.close();
    multiply_step(fragments, 0, step);
    writer_.close();
  }

  Spread rows() const override { return {warp_lane() / 4, 2 * row_fragments_, 1, 8}; }
  Spread columns(size_t /*right*/) const override {
    return {warp_lane() % 4 * 2, 4 * column_fragments_, 2, 8};
  }
  Expr sum(size_t right, const Expr& row, const Expr& column) const override {
    return sums_[right][row / 2][column / 2][row % 2 * 2 + column % 2];
  }

private:
  void multiply_step(const Expr& left, const Expr& stage, const Expr& step) {
    for (size_t i = 0; i < rights_.size(); ++i) {
      const Expr right = read_all(rights_[i], column_fragments_, stage, step);
      const Expr row = writer_.open_loop("row", row_fragments_);
      const Expr column = writer_.open_loop("column", 2 * column_fragments_);
      write_mma(writer_, dtype_, sums_[i][row][column], left[row], right[column / 2], column % 2);
      writer_.close();
      writer_.close();
    }
  }

  Expr read_all(const FragmentReader& reader, int count, const Expr& stage, const Expr& step) {
    Expr fragments = writer_.declare("factors", ir::Type::u32, {}, {count, 4});
    const Expr across = writer_.open_loop("across", count);
    reader.read(fragments[across], stage, across, step);
    writer_.close();
    return fragments;
  }

  FunctionWriter& writer_;
  DType dtype_;
  int row_fragments_, column_fragments_, steps_;
  FragmentReader left_;
  std::vector<FragmentReader> rights_;
  std::vector<Expr> sums_;
};

}  // namespace

std::unique_ptr<WarpProduct> make_tensor_core_product(FunctionWriter& writer,
                                                      const SharedBytes& memory,
                                                      const WarpSlice& left,
                                                      const std::vector<WarpSlice>& rights) {
  return std::make_unique<TensorCoreProduct>(writer, memory, left, rights);
}

}  // namespace graphc
