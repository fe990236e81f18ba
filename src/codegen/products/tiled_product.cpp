// A block goes along the depth. While its warps multiply one pair of tiles, the next ones are on
// their way into the other stages of shared memory.

#include <algorithm>

#include "codegen/products/tile_epilogue.h"

namespace graphc {
namespace {

/// Blocks that run together take this many rows of tiles, so that they share more of what they
/// read.
constexpr int rows_in_band = 8;

class TiledProduct {
public:
  TiledProduct(const ScheduleRequest& request, const TileConfig& tile)
      : request_(request),
        tile_(tile),
        parts_(find_product_parts(request.function)),
        product_(request.function.nodes[parts_[0].products[0]]),
        schedule_{"", FunctionWriter(request.index_bits)},
        writer_(schedule_.writer) {}

  Schedule run() {
    const ProductSize size{.dtype = parts_[0].axes.operand_dtype,
                           .tf32 = has_flag(product_, ProductFlag::tf32)};
    const bool tensor_cores = uses_tensor_cores(size, request_.target);
    const TilePlace place = find_place();
    make_loaders(tensor_cores);
    const TileEpilogue epilogue(request_.function, parts_, tile_, tensor_cores);
    const SharedBytes memory(writer_,
                             std::max(tile_.stages * stage_bytes_, epilogue.shared_bytes()));
    for (size_t i = 0; i < loaders_.size(); ++i) {
      loaders_[i].aim(writer_, memory, place.batch, i == 0 ? place.row : place.column);
    }

    const Expr number = writer_.define("warp", ir::thread_index() / GpuTarget::warp_size);
    const WarpPlace warp{
        writer_.define("warp_row", number / tile_.column_warps % tile_.row_warps),
        writer_.define("warp_column", number % tile_.column_warps),
        writer_.define("warp_depth",
                       number / (tile_.column_warps * tile_.row_warps) % tile_.depth_warps)};
    const auto slice_of = [&](const TileLoader& loader, const Expr& own, int warps) {
      const int breadth = loader.tile().breadth / warps;
      const int depth = tile_.depth / tile_.depth_warps;
      return WarpSlice{loader.tile(), own * breadth, warp.depth * depth, breadth, depth};
    };
    const WarpSlice left = slice_of(loaders_[0], warp.row, tile_.row_warps);
    std::vector<WarpSlice> rights;
    for (size_t i = 1; i < loaders_.size(); ++i)
      rights.push_back(slice_of(loaders_[i], warp.column, tile_.column_warps));
    const std::unique_ptr<WarpProduct> sums =
        tensor_cores ? make_tensor_core_product(writer_, memory, left, rights)
                     : make_scalar_product(writer_, memory, product_, left, rights);
    const auto is_simple = [](const TileLoader& loader) { return loader.is_strided_copy(); };
    write_main_loop(*sums,
                    tensor_cores && std::all_of(loaders_.begin(), loaders_.end(), is_simple));
    epilogue.write(writer_, memory, *sums, warp, place, is_chosen_);
    schedule_.threads[0] = schedule_.most_threads = tile_.threads();
    return std::move(schedule_);
  }

private:
  /// The parts' tiles stand side by side, as if their right operands were joined.
  TilePlace find_place() {
    const ProductAxes& axes = parts_[0].axes;
    std::vector<Dim> ends;
    for (const ProductPart& part : parts_) {
      ends.push_back((ends.empty() ? 0 : ends.back()) + ceil_div(part.axes.columns, tile_.columns));
    }
    const Dim row_tiles = ceil_div(axes.rows, tile_.rows);
    const bool is_wide = ends.back().is_constant() && ends.back().constant() > rows_in_band;
    const int band = is_wide ? widest_divisor(row_tiles, rows_in_band) : 1;
    schedule_.blocks = axes.batches * row_tiles * ends.back();

    Expr rest = writer_.define("block", writer_.index_type(), ir::block_index());
    const auto take = [&](const char* stem, const Dim& count) {
      const Dim number = writer_.variable(rest, schedule_.blocks);
      Expr taken = writer_.define(stem, writer_.index(mod(number, count)));
      rest = writer_.define("block", writer_.index(floor_div(number, count)));
      return taken;
    };
    const Expr row_in_band = take("row_in_band", band);
    const Expr joint_column = take("joint_column", ends.back());
    const Expr row = writer_.define(
        "tile_row",
        (axes.batches == 1 ? rest : take("band", floor_div(row_tiles, band))) * band + row_in_band);

    Expr column = joint_column;
    for (size_t i = 0; i + 1 < parts_.size(); ++i) {
      const Expr end = writer_.index(ends[i]);
      is_chosen_.push_back(writer_.define("is_chosen", joint_column < end));
      column = select(is_chosen_.back(), column, joint_column - end);
    }
    is_chosen_.emplace_back();
    return {writer_.variable(rest, axes.batches), row, writer_.define("tile_column", column)};
  }

  void make_loaders(bool tensor_cores) {
    const auto add = [&](std::vector<TileLoader::Choice> choices, int breadth) {
      loaders_.emplace_back(request_, std::move(choices), breadth, tile_.depth, tile_.threads(),
                            tensor_cores, stage_bytes_);
      stage_bytes_ += loaders_.back().tile().layout.bytes();
    };
    add({{MatrixOperand::left_of(request_.function, parts_[0].products[0])}}, tile_.rows);
    for (size_t right = 0; right < parts_[0].products.size(); ++right) {
      std::vector<TileLoader::Choice> choices;
      for (size_t i = 0; i < parts_.size(); ++i) {
        choices.push_back(
            {MatrixOperand::right_of(request_.function, parts_[i].products[right]), is_chosen_[i]});
      }
      add(std::move(choices), tile_.columns);
    }
  }

  /// The first rounds only fetch. The tensor cores leave few instructions to spare, so for them
  /// those rounds are a loop of their own; otherwise fetching is written just once, which compiles
  /// sooner.
  void write_main_loop(WarpProduct& sums, bool starts_apart) {
    const bool is_async = request_.target.has_async_copies();
    const int ahead = tile_.stages - 1;
    const Expr tiles = writer_.index(ceil_div(parts_[0].axes.depth, tile_.depth));
    const Expr filling = writer_.declare("filling", ir::Type::u32, 0);
    const auto write_rounds = [&](int first, const Expr& end, bool multiplies) {
      const Expr round = writer_.new_name("round", writer_.index_type());
      writer_.open(ir::For{round, first, round < end, round + 1, 1});
      // The stage after the one that is being filled has waited the longest.
      const Expr oldest = writer_.define(
          "oldest", select(equal(filling, ahead * stage_bytes_), 0, filling + stage_bytes_));
      if (multiplies && is_async) writer_.call(ir::Intrinsic::wait_for_copies, {ahead - 1});
      if (multiplies) writer_.barrier();
      writer_.open_if(round < tiles);
      for (TileLoader& loader : loaders_) loader.fetch(round, filling);
      writer_.close();
      if (is_async) writer_.call(ir::Intrinsic::commit_copies, {});
      if (multiplies) {
        writer_.open_if(first < ahead ? round >= ahead : Expr());
        sums.multiply(oldest);
        writer_.close();
      }
      writer_.open_if(round < tiles);
      for (TileLoader& loader : loaders_) loader.deliver(filling);
      writer_.close();
      writer_.assign(filling, oldest);
      writer_.close();
    };
    if (starts_apart) write_rounds(0, ahead, false);
    write_rounds(starts_apart ? ahead : 0, tiles + ahead, true);
  }

  const ScheduleRequest& request_;
  TileConfig tile_;
  std::vector<ProductPart> parts_;
  const Node& product_;
  Schedule schedule_;
  FunctionWriter& writer_;
  std::vector<Expr> is_chosen_;
  std::vector<TileLoader> loaders_;  ///< The left operand's, and then each right one's.
  int stage_bytes_ = 0;
};

}  // namespace

Schedule schedule_tiled_product(const ScheduleRequest& request, const TileConfig& tile) {
  return TiledProduct(request, tile).run();
}

}  // namespace graphc
