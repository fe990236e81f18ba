#include <algorithm>

#include "codegen/products/fragments.h"
#include "codegen/scalar_code.h"
#include "support/error.h"

namespace graphc {
namespace {

/// More only lengthens the compilation.
constexpr int most_unrolled_terms = 64;

/// A thread's share of one operand.
struct Side {
  OperandTile tile;
  Spread spread;
  Expr start;
};

class ScalarProduct final : public WarpProduct {
public:
  ScalarProduct(FunctionWriter& writer, const SharedBytes& memory, const Node& product,
                const WarpSlice& left, const std::vector<WarpSlice>& rights)
      : writer_(writer),
        memory_(memory),
        product_(product),
        width_(std::min(4, GpuTarget::widest_access_bytes / dtype_size(left.tile.dtype))),
        steps_(left.depth / width_) {
    const int column_threads = left.breadth > rights[0].breadth * std::ssize(rights) ? 4 : 8;
    left_ = side_of(left, warp_lane() / column_threads, GpuTarget::warp_size / column_threads);
    for (const WarpSlice& right : rights) {
      rights_.push_back(side_of(right, warp_lane() % column_threads, column_threads));
      sums_.push_back(writer.declare("sums", register_type(product.dtype),
                                     constant_code(product.dtype, 0),
                                     {left_.spread.count, rights_.back().spread.count}));
    }
  }

  void multiply(const Expr& stage) override {
    const int terms =
        width_ * left_.spread.count * rights_[0].spread.count * static_cast<int>(rights_.size());
    const Expr step =
        writer_.open_loop("step", steps_, std::clamp(most_unrolled_terms / terms, 1, steps_));
    const Expr left = read_factors(left_, stage, step);
    for (size_t i = 0; i < rights_.size(); ++i) {
      const Expr right = read_factors(rights_[i], stage, step);
      const Expr term = writer_.open_loop("term", width_);
      const Expr row = writer_.open_loop("row", left_.spread.count);
      const Expr column = writer_.open_loop("column", rights_[i].spread.count);
      const Expr total = sum(i, row, column);
      writer_.assign(total, ir::math("fma", {left[row][term], right[column][term], total}));
      for (int loop = 0; loop < 3; ++loop) writer_.close();
    }
    writer_.close();
  }

  void multiply_sums_of(const WarpProduct& /*left*/) override {
    throw InternalError("only the tensor cores take their sums as an operand");
  }

  Spread rows() const override { return left_.spread; }
  Spread columns(size_t right) const override { return rights_[right].spread; }
  Expr sum(size_t right, const Expr& row, const Expr& column) const override {
    return sums_[right][row][column];
  }

private:
  /// A thread reads vectors along the tile's lines, and neighbouring threads read neighbours.
  Side side_of(const WarpSlice& slice, const Expr& thread, int threads) {
    const OperandTile& tile = slice.tile;
    const int count = slice.breadth / threads;
    const int run = tile.along_depth ? 1 : std::min(count, width_);
    const Spread spread{thread * run, count, run, threads * run};
    const Expr across = slice.first_across + spread.first;
    const int element = dtype_size(tile.dtype);
    return {
        tile, spread,
        writer_.define("factors", tile.along_depth
                                      ? tile.layout.offset(across, slice.first_step * element)
                                      : tile.layout.offset(slice.first_step, across * element))};
  }

  /// An array by the thread's element, and by the term of this step.
  Expr read_factors(const Side& side, const Expr& stage, const Expr& step) {
    const OperandTile& tile = side.tile;
    const Spread& spread = side.spread;
    const int element = dtype_size(tile.dtype);
    const int lanes = tile.along_depth ? width_ : spread.run;
    Expr factors =
        writer_.declare("factors", register_type(product_.dtype), {}, {spread.count, width_});
    // The step moves it once, so that the rest of each load's address is a constant.
    const Expr first = writer_.define(
        "first",
        stage + (tile.along_depth ? tile.layout.moved(side.start, 0, step * width_ * element)
                                  : tile.layout.moved(side.start, step * width_, 0)));
    const Expr term = writer_.open_loop("term", tile.along_depth ? 1 : width_);
    const Expr run =
        writer_.open_loop("run", spread.count / spread.run, ir::For::unroll_all, lanes);
    const Expr across = run * spread.spacing;
    const auto [near, further] = tile.along_depth
                                     ? tile.layout.moved_apart(first, across, 0)
                                     : tile.layout.moved_apart(first, term, across * element);
    const Expr vector = writer_.define(
        "vector", memory_.load(storage_type(tile.dtype), lanes, near, further + tile.first_byte));
    const Expr lane = lanes > 1 ? ir::lane_index() : Expr(0);
    writer_.assign(tile.along_depth ? factors[run][lane] : factors[run * spread.run + lane][term],
                   factor_code(product_, tile.dtype, vector_lane(vector, lane)));
    writer_.close();
    writer_.close();
    return factors;
  }

  FunctionWriter& writer_;
  const SharedBytes& memory_;
  const Node& product_;
  int width_;  ///< The terms of one step.
  int steps_;
  Side left_;
  std::vector<Side> rights_;
  std::vector<Expr> sums_;
};

}  // namespace

std::unique_ptr<WarpProduct> make_scalar_product(FunctionWriter& writer, const SharedBytes& memory,
                                                 const Node& product, const WarpSlice& left,
                                                 const std::vector<WarpSlice>& rights) {
  return std::make_unique<ScalarProduct>(writer, memory, product, left, rights);
}

}  // namespace graphc
