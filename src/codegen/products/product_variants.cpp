#include "codegen/products/product_variants.h"

#include <algorithm>

#include "codegen/products/product_parts.h"
#include "codegen/products/product_sizes.h"
#include "kernel/operand_views.h"
#include "kernel/tile_ladder.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Stands for each of several unknown extents of a small product.
constexpr int64_t small_extent = 32;
constexpr int64_t smallest_tile_extent = 16;
constexpr int medium_tile_area = 32 * 64;

/// Assumes that the unknown lines of the operands and the results hold whole vectors. False if that
/// changes nothing. A window's elements are not aligned whatever its lines are.
bool assume_whole_vectors(Specialization& specialization) {
  const Function& function = specialization.function();
  const std::vector<ProductPart> parts = find_product_parts(function);
  const int lanes = GpuTarget::widest_access_bytes / dtype_size(parts[0].axes.operand_dtype);
  std::vector<NodeId> tensors;
  for (const ProductPart& part : parts) {
    for (const NodeId product : part.products) {
      tensors.push_back(product);
      for (NodeId id : function.nodes[product].operands) {
        if (is_seen_through_window(id, function.nodes)) continue;
        while (!viewed_operands(function.nodes[id], function.nodes).empty())
          id = function.nodes[id].operands.back();
        tensors.push_back(id);
      }
    }
  }
  bool changed = false;
  for (const NodeId id : tensors)
    changed = specialization.assume_whole_vectors(id, lanes) || changed;
  return changed;
}

const TileConfig& first_that(const std::vector<TileConfig>& ranked,
                             bool (*suits)(const TileConfig&)) {
  const auto found = std::ranges::find_if(ranked, suits);
  ensure(found != ranked.end(), "the smallest tile can compute any product");
  return *found;
}

class ProductVariants {
public:
  ProductVariants(VariantList& variants, const Function& function, const GpuTarget& target,
                  int block_size)
      : variants_(variants),
        function_(function),
        target_(target),
        block_size_(block_size),
        role_(split_role_of(function)),
        usual_(usual_product_case(function)),
        index_bits_(usual_.assume_narrow_indices() ? 32 : 64),
        large_(large_size_of(usual_.function(), role_)) {}

  void add_all(size_t choice) {
    if (role_ && !role_->gives_pieces) add_joining();
    const ProductSize any_size = large_size_of(usual_.function(), std::nullopt);
    const bool left_is_few = any_size.rows <= any_size.columns;
    switch (form_of(any_size, target_)) {
      case ProductForm::direct:
        add_for_any_size(
            [](const ScheduleRequest& request) { return schedule_direct_product(request); });
        return;
      case ProductForm::few_rows:
        add_for_any_size([&](const ScheduleRequest& request) {
          return schedule_few_rows(request, left_is_few, most_few_rows);
        });
        return;
      case ProductForm::tiles: stays_small() ? add_one_tile(choice) : add_tiles(choice); return;
    }
  }

private:
  ScheduleRequest request_for(const Specialization& specialization) const {
    return {specialization.function(), target_, index_bits_, block_size_,
            GpuTarget::widest_access_bytes};
  }
  ScheduleRequest general_request() const { return {function_, target_, 64, block_size_, 1}; }

  /// Where the launch before has computed the pieces, this one only adds them up. It assumes
  /// nothing else, since the general variant would do that launch's work again.
  void add_joining() {
    Specialization split(function_);
    split.assume_size(role_->symbol, 1);
    // The results are few, so a thread takes just one, and a block about this many of the pieces.
    constexpr int64_t pieces_in_block = 1024;
    const auto threads = static_cast<int>(
        std::clamp<int64_t>(pieces_in_block / role_->pieces, GpuTarget::warp_size, block_size_));
    variants_.add("joining", split,
                  schedule_elementwise({split.function(), target_, 64, threads, 1}));
  }

  /// Whether it gives the pieces of a sum that is split only while its results are few.
  bool stays_small() const {
    return role_ && role_->gives_pieces &&
           find_product_parts(usual_.function())[0].axes.depth.is_constant();
  }

  /// Hardly a run with pieces comes to the general variant, so that is kept quick to compile.
  void add_one_tile(size_t choice) {
    const TileConfig tile = ranked_tiles(large_, target_).at(choice);
    add_few_rows();
    if (Specialization aligned = usual_; assume_whole_vectors(aligned))
      variants_.add("aligned", aligned, schedule_tiled_product(request_for(aligned), tile));
    variants_.add("usual", usual_, schedule_tiled_product(request_for(usual_), tile));
    variants_.add("general", Specialization(function_), schedule_elementwise(general_request()));
  }

  template <typename Write>
  void add_for_any_size(const Write& write) {
    if (Specialization aligned = usual_; assume_whole_vectors(aligned)) {
      variants_.add("aligned", aligned, write(request_for(aligned)));
    }
    variants_.add("usual", usual_, write(request_for(usual_)));
    if (!variants_.is_complete())
      variants_.add("general", Specialization(function_), write(general_request()));
  }

  /// Holds where the tile gives most multiprocessors a block, and is mostly filled.
  void add_if_it_fills(const char* name, const Specialization& specialization,
                       const TileConfig& tile) {
    const int least_blocks =
        target_.multiprocessors * (tile.rows * tile.columns > medium_tile_area ? 3 : 2) / 4;
    Schedule schedule = schedule_tiled_product(request_for(specialization), tile);
    if (!schedule.blocks.is_constant()) {
      schedule.conditions.push_back({Constraint::Kind::at_least, schedule.blocks, least_blocks});
    }
    const ProductAxes axes = find_product_parts(specialization.function())[0].axes;
    if (!axes.rows.is_constant())
      schedule.conditions.push_back({Constraint::Kind::at_least, axes.rows, tile.rows / 2 + 1});
    if (!axes.columns.is_constant())
      schedule.conditions.push_back(
          {Constraint::Kind::at_least, axes.columns, tile.columns / 2 + 1});
    variants_.add(name, specialization, schedule);
  }

  void add_tiles(size_t choice) {
    const std::vector<TileConfig> ranked = ranked_tiles(large_, target_);
    const TileConfig& large = ranked.at(choice);
    const auto is_medium = [](const TileConfig& tile) {
      return tile.rows * tile.columns <= medium_tile_area;
    };
    const TileConfig& medium = is_medium(large) ? large : first_that(ranked, is_medium);
    const ProductAxes axes = find_product_parts(usual_.function())[0].axes;

    const int64_t streamed_rows = add_few_rows();
    Specialization aligned = usual_;
    const bool may_align = assume_whole_vectors(aligned);
    if (const auto unknown = unknown_extent_of(usual_.function()); unknown && !may_align) {
      add_ladder(*unknown, std::max(2 * streamed_rows, smallest_tile_extent), large);
    } else {
      const TileConfig small =
          is_static({axes.batches, axes.rows, axes.columns})
              ? large
              : ranked_tiles(small_size_of(usual_.function(), role_, small_extent), target_)
                    .front();
      const auto area = [](const TileConfig& tile) { return tile.rows * tile.columns; };
      if (may_align || area(large) > area(small))
        add_if_it_fills(may_align ? "aligned" : "large", aligned, large);
      if (!variants_.is_complete() && area(medium) > area(small) && (may_align || medium != large))
        add_if_it_fills("medium", usual_, medium);
      if (!variants_.is_complete())
        variants_.add("usual", usual_, schedule_tiled_product(request_for(usual_), small));
    }
    if (!variants_.is_complete()) {
      variants_.add("general", Specialization(function_),
                    schedule_tiled_product(general_request(),
                                           large_.has_window ? medium : general_tile(ranked)));
    }
  }

  /// If the rows are unknown, and may be few where this kernel multiplies. Returns how many it
  /// takes.
  int64_t add_few_rows() {
    const ProductPart part = find_product_parts(usual_.function())[0];
    const ProductAxes& axes = part.axes;
    const bool is_convolution =
        has_flag(function_.nodes[part.products[0]], ProductFlag::convolution);
    if (axes.rows.is_constant() || axes.batches != (stays_small() ? role_->pieces : 1) ||
        !axes.columns.is_constant() ||
        evaluate(axes.rows, [](Symbol) { return 1; }) > most_few_rows ||
        (is_convolution && large_.has_window))
      return 0;
    const int64_t most_rows = most_streamed_rows(large_.columns, target_);
    if (!role_ || role_->least_extent <= most_rows)
      variants_.add("few_rows", usual_, schedule_few_rows(request_for(usual_), true, most_rows));
    return most_rows;
  }

  void add_ladder(const UnknownExtent& unknown, int64_t least_extent, const TileConfig& large) {
    const ProductSize smallest = small_size_of(usual_.function(), role_, least_extent);
    const std::vector<Rung> rungs =
        tile_ladder(smallest, unknown.member, large_.*unknown.member, large, target_);
    for (const Rung& rung : rungs) {
      Schedule schedule = schedule_tiled_product(request_for(usual_), rung.tile);
      schedule.conditions.push_back({Constraint::Kind::at_least, unknown.value, rung.least});
      const char* name = &rung == &rungs.back()  ? "usual"
                         : &rung == rungs.data() ? "large"
                                                 : "medium";
      variants_.add(name, usual_, schedule);
    }
  }

  /// Without a window, whose unfolded matrix is past 2^31 elements much sooner than any tensor, few
  /// runs come here. So it is kept quick to compile.
  static const TileConfig& general_tile(const std::vector<TileConfig>& ranked) {
    return first_that(ranked,
                      [](const TileConfig& tile) { return tile.rows <= 32 && tile.columns <= 16; });
  }

  VariantList& variants_;
  const Function& function_;
  GpuTarget target_;
  int block_size_;
  std::optional<SplitRole> role_;
  Specialization usual_;
  int index_bits_;
  ProductSize large_;
};

}  // namespace

std::vector<TileConfig> candidate_tiles(const Function& function, const GpuTarget& target) {
  const Specialization usual = usual_product_case(function);
  if (form_for(usual.function(), target) != ProductForm::tiles) return {};
  return ranked_tiles(large_size_of(usual.function(), split_role_of(function)), target);
}

bool has_one_schedule(const Function& function, const GpuTarget& target) {
  return form_for(usual_product_case(function).function(), target) == ProductForm::few_rows;
}

std::string add_product_variants(VariantList& variants, const Function& function,
                                 const GpuTarget& target, int block_size, size_t choice) {
  ProductVariants(variants, function, target, block_size).add_all(choice);
  const Node& product = function.nodes[find_product_parts(function)[0].products[0]];
  return has_flag(product, ProductFlag::convolution) ? "convolution" : "matmul";
}

}  // namespace graphc
