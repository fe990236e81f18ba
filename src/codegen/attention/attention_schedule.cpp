// A block keeps its queries in shared memory and goes over the keys. The values of a tile arrive
// while its scores are computed, and the next keys while the values are weighed.

#include "codegen/attention/attention_variants.h"
#include "codegen/attention/key_tiles.h"
#include "codegen/attention/online_softmax.h"
#include "codegen/products/fragments.h"
#include "codegen/products/product_parts.h"
#include "codegen/scalar_code.h"

namespace graphc {
namespace {

class AttentionSchedule {
public:
  AttentionSchedule(const ScheduleRequest& request, const AttentionTile& tile)
      : request_(request),
        function_(request.function),
        tile_(tile),
        nodes_(function_),
        schedule_{"attention", FunctionWriter(request.index_bits)},
        writer_(schedule_.writer),
        queries_(request, {{nodes_.queries}}, tile.rows(), tile.query_width, tile.threads(),
                 tile.on_tensor_cores, 0, true),
        keys_(request, {{nodes_.keys}}, tile.keys, tile.query_width, tile.threads(),
              tile.on_tensor_cores, end_of(queries_.tile())),
        values_(request, {{nodes_.values}}, tile.value_width, tile.keys, tile.threads(),
                tile.on_tensor_cores, end_of(keys_.tile())),
        weights_{DType::f32,
                 tile.rows(),
                 tile.keys,
                 true,
                 {tile.rows(), tile.keys * 4, TileLayout::Swizzle::pieces_of_16},
                 end_of(values_.tile())},
        keeps_weights_(keeps_probabilities(tile, nodes_.dtype)),
        memory_(writer_, keeps_weights_ ? weights_.first_byte : end_of(weights_)) {}

  Schedule run() {
    find_place();
    const Expr zero = writer_.index(0);
    queries_.aim(writer_, memory_, batch_, row_tile_);
    keys_.aim(writer_, memory_, batch_, {});
    values_.aim(writer_, memory_, batch_, zero);
    const int step = tile_.on_tensor_cores ? fragment_depth_bytes / dtype_size(nodes_.dtype) : 4;
    const int depth = rounded_up(nodes_.queries.depth, step);
    const int width =
        rounded_up(nodes_.values.breadth, tile_.on_tensor_cores ? fragment_breadth : 32);
    const auto scores =
        product_of(nodes_.first_product, {queries_.tile(), first_row_, 0, tile_.warp_rows, depth},
                   {keys_.tile(), 0, 0, tile_.keys, depth});
    OperandTile weights = weights_;
    if (keeps_weights_) weights.dtype = nodes_.dtype;
    const auto mixed =
        product_of(nodes_.attention, {weights, first_row_, 0, tile_.warp_rows, tile_.keys},
                   {values_.tile(), 0, 0, width, tile_.keys});
    OnlineSoftmax softmax(writer_, *scores, *mixed, keeps_weights_, nodes_);

    queries_.fetch(zero, 0);
    queries_.deliver(0);
    // The first round only fetches keys, so that doing so is written just once.
    KeyTiles key_tiles(function_, nodes_, tile_, batch_, row_tile_, writer_);
    const Expr& tiles = key_tiles.count();
    const Expr round = writer_.open_loop("round", tiles + 1, 1);
    writer_.open_if(round > 0);
    const Expr key_tile = writer_.define("key_tile", round - 1);
    await_tiles();
    values_.fetch(key_tile, 0);
    clear(*scores);
    scores->multiply(0);
    if (key_tiles.whole_count()) {
      writer_.open_if(key_tile < key_tiles.whole_count());
      finish_scores(*scores, key_tile, &key_tiles);
      writer_.close();
    }
    writer_.open(ir::If{{}, static_cast<bool>(key_tiles.whole_count())});
    finish_scores(*scores, key_tile, nullptr);
    writer_.close();
    softmax.take_in_tile();
    if (!keeps_weights_) share_weights(*scores);
    values_.deliver(0);
    await_tiles();
    writer_.close();
    writer_.open_if(round < tiles);
    keys_.fetch(round, 0);
    writer_.close();
    writer_.open_if(round > 0);
    keeps_weights_ ? mixed->multiply_sums_of(*scores) : mixed->multiply(0);
    writer_.close();
    writer_.open_if(round < tiles);
    keys_.deliver(0);
    writer_.close();
    writer_.close();
    // With no keys, nothing has waited for the queries.
    wait_for_copies();
    store_outputs(*mixed, softmax);
    schedule_.threads[0] = schedule_.most_threads = tile_.threads();
    return std::move(schedule_);
  }

private:
  static int end_of(const OperandTile& tile) { return tile.first_byte + tile.layout.bytes(); }
  static int rounded_up(const Dim& extent, int step) {
    return static_cast<int>(ceil_div(extent, step).constant()) * step;
  }

  std::unique_ptr<WarpProduct> product_of(NodeId product, const WarpSlice& left,
                                          const WarpSlice& right) {
    return tile_.on_tensor_cores
               ? make_tensor_core_product(writer_, memory_, left, {right})
               : make_scalar_product(writer_, memory_, function_.nodes[product], left, {right});
  }

  void clear(const WarpProduct& sums) {
    const Expr row = writer_.open_loop("row", sums.rows().count);
    writer_.assign(sums.sum(0, row, writer_.open_loop("key", sums.columns(0).count)), 0);
    writer_.close();
    writer_.close();
  }

  void wait_for_copies() {
    if (!request_.target.has_async_copies()) return;
    writer_.call(ir::Intrinsic::commit_copies, {});
    writer_.call(ir::Intrinsic::wait_for_copies, {0});
  }
  void await_tiles() {
    wait_for_copies();
    writer_.barrier();
  }

  /// The last rows come first: under a causal mask they have the most keys.
  void find_place() {
    const Dim row_tiles = ceil_div(nodes_.queries.breadth, tile_.rows());
    schedule_.blocks = nodes_.queries.batches * row_tiles;
    const Dim block = writer_.define_variable("block", ir::block_index(), schedule_.blocks);
    batch_ = writer_.define_variable("batch", writer_.index(floor_div(block, row_tiles)),
                                     nodes_.queries.batches);
    row_tile_ = writer_.define("row_tile", writer_.index(row_tiles - 1 - mod(block, row_tiles)));
    first_row_ = writer_.define(
        "first_row", ir::thread_index() / GpuTarget::warp_size % tile_.warps * tile_.warp_rows);
  }

  /// An index that is always inside, so that the masks' loads need no branch and can be shared.
  TiledIndex clamped(const Expr& tile, int tile_extent, const Expr& within, const Dim& extent) {
    TiledIndex at = index_in_tile(writer_, tile, tile_extent,
                                  writer_.define_variable("within", within, tile_extent), extent);
    if (at.is_inside)
      at.index = writer_.define_variable("inside", select(at.is_inside, writer_.index(at.index), 0),
                                         extent);
    return at;
  }

  void finish_scores(const WarpProduct& scores, const Expr& key_tile, KeyTiles* unmasked) {
    const Spread rows = scores.rows();
    const Spread keys = scores.columns(0);
    const Dim& key_count = nodes_.keys.breadth;
    const int lanes = widest_divisor(key_count, keys.run);
    const Expr own_row = writer_.open_loop("row", rows.count);
    const TiledIndex row =
        clamped(row_tile_, tile_.rows(), first_row_ + rows.first + rows.distance(own_row),
                nodes_.queries.breadth);
    const Expr run = writer_.open_loop("run", keys.count / lanes, ir::For::unroll_all, lanes);
    const TiledIndex key =
        clamped(key_tile, tile_.keys / lanes, (keys.first + keys.distance(run * lanes)) / lanes,
                floor_div(key_count, lanes));
    const Dim position = (batch_ * nodes_.queries.breadth + row.index) * key_count +
                         key.index * lanes + writer_.lane(lanes);
    const Expr score = scores.sum(0, own_row, lanes > 1 ? run * lanes + ir::lane_index() : run);
    writer_.scope().known[{nodes_.first_product, position}] = writer_.define("product", score);
    ValueWriter values(function_, writer_);
    values.set_source(unmasked);
    const Expr finished = values.value(nodes_.scores, position);
    writer_.assign(score,
                   key.is_inside && unmasked == nullptr
                       ? select(key.is_inside, finished, identity_code(Prim::max, DType::f32))
                       : finished);
    writer_.close();
    writer_.close();
  }

  void share_weights(const WarpProduct& scores) {
    const Spread rows = scores.rows();
    const Spread keys = scores.columns(0);
    const Expr start =
        writer_.define("start", weights_.layout.offset(first_row_ + rows.first, keys.first * 4));
    const Expr row = writer_.open_loop("row", rows.count);
    const Expr key = writer_.open_loop("key", keys.count);
    const Expr weight = cast_code(nodes_.dtype, DType::f32,
                                  cast_code(DType::f32, nodes_.dtype, scores.sum(0, row, key)));
    memory_.store(writer_,
                  weights_.layout.moved(start, rows.distance(row), keys.distance(key) * 4) +
                      weights_.first_byte,
                  weight);
    writer_.close();
    writer_.close();
  }

  void store_outputs(const WarpProduct& mixed, OnlineSoftmax& softmax) {
    const ProductAxes axes(function_.nodes[nodes_.attention], function_.nodes);
    const Spread rows = mixed.rows();
    const Spread columns = mixed.columns(0);
    const Dim& width = nodes_.values.breadth;
    const Expr own_row = writer_.open_loop("row", rows.count);
    const Expr total = softmax.total(own_row);
    const Expr one = cast_code(DType::i32, DType::f32, 1);
    // With no keys at all the separate ops sum nothing.
    const Expr scale = writer_.define(
        "scale", nodes_.is_partial
                     ? one
                     : select(equal(writer_.index(nodes_.keys.breadth), 0), one, one / total));
    const Dim within = writer_.define_variable(
        "within", first_row_ + rows.first + rows.distance(own_row), tile_.rows());
    const TiledIndex row = index_in_tile(writer_, row_tile_, tile_.rows(), within, axes.rows);
    const auto store = [&](const Expr& is_there, int lanes, const Expr& vector, const Dim& vectors,
                           const Expr& value) {
      writer_.open_if(both(row.is_inside, is_there), lanes);
      const Dim lane = writer_.lane(lanes);
      const Dim position = axes.result_position(
          {batch_, row.index, writer_.define_variable("column", vector, vectors) * lanes + lane});
      writer_.scope().known[{nodes_.attention, position}] = writer_.define("mixed", value);
      ValueWriter values(function_, writer_);
      for (size_t output = 0; output < function_.outputs.size(); ++output)
        values.store(output, position);
      writer_.close();
    };
    const int lanes =
        axes.innermost_role() == ProductRole::column
            ? widest_divisor(axes.innermost_extent(), widest_divisor(width, columns.run))
            : 1;
    const Expr run = writer_.open_loop("run", columns.count / lanes);
    const Expr vector =
        writer_.define("vector", (columns.first + columns.distance(run * lanes)) / lanes);
    store(vector < writer_.index(floor_div(width, lanes)), lanes, vector, floor_div(width, lanes),
          mixed.sum(0, own_row, lanes > 1 ? run * lanes + ir::lane_index() : run) * scale);
    writer_.close();
    if (nodes_.is_partial) {
      const Expr place = columns.first / columns.run;
      store(place < 2, 1, writer_.index(width) + place, axes.columns,
            select(equal(place, 0), softmax.reference(own_row), total));
    }
    writer_.close();
  }

  const ScheduleRequest& request_;
  const Function& function_;
  AttentionTile tile_;
  AttentionNodes nodes_;
  Schedule schedule_;
  FunctionWriter& writer_;
  TileLoader queries_, keys_, values_;
  OperandTile weights_;
  bool keeps_weights_;  ///< In registers, so that their tile takes no memory.
  SharedBytes memory_;
  Dim batch_;
  Expr row_tile_, first_row_;
};

}  // namespace

Schedule schedule_attention(const ScheduleRequest& request, const AttentionTile& tile) {
  return AttentionSchedule(request, tile).run();
}

}  // namespace graphc
