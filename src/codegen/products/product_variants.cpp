#include "codegen/products/product_variants.h"

#include <algorithm>

#include "codegen/products/operand.h"
#include "codegen/products/product_parts.h"
#include "kernel/operand_views.h"
#include "support/error.h"

namespace graphc {
namespace {

// Each stands for every unknown extent of a product in one class of sizes.
constexpr int64_t large_extent = 8192;
constexpr int64_t small_extent = 32;
constexpr int medium_tile_area = 32 * 64;

ProductSize size_of(const Function& function, int64_t unknown) {
  const std::vector<ProductPart> parts = find_product_parts(function);
  const ProductAxes& axes = parts[0].axes;
  const Node& product = function.nodes[parts[0].products[0]];
  // At least what it is with every symbol at 1.
  const auto extent = [](const Dim& dim, int64_t typical) {
    return dim.is_constant() ? dim.constant()
                             : std::max(evaluate(dim, [](Symbol) { return 1; }), typical);
  };
  ProductSize size{extent(axes.batches, unknown == large_extent ? 64 : 1),
                   extent(axes.rows, unknown),
                   0,
                   extent(axes.depth, 1024),
                   axes.operand_dtype,
                   has_flag(product, ProductFlag::tf32),
                   static_cast<int>(parts[0].products.size()),
                   is_seen_through_window(product.operands[0], function.nodes)};
  if (unknown == large_extent && !axes.rows.is_constant())
    size.rows = std::max(size.rows, 32 * extent(axes.rows, 1));
  for (const ProductPart& part : parts) size.columns += extent(part.axes.columns, unknown);
  if (size.rows > 0 && size.depth > 0 && size.batches > 0) {
    const MatrixOperand left = MatrixOperand::left_of(function, parts[0].products[0]);
    const OperandAccess access =
        choose_access(function, left, GpuTarget::widest_access_bytes / dtype_size(size.dtype));
    size.gathers = access.lanes == 1 && (size.has_window || is_narrow_float(size.dtype));
  }
  return size;
}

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
        usual_(usual_case(function)),
        index_bits_(usual_.assume_narrow_indices() ? 32 : 64),
        large_(size_of(usual_.function(), large_extent)) {}

  void add_all(size_t choice) {
    const bool left_is_few = large_.rows <= large_.columns;
    switch (form_of(large_, target_)) {
      case ProductForm::direct:
        add_for_any_size(
            [](const ScheduleRequest& request) { return schedule_direct_product(request); });
        return;
      case ProductForm::few_rows:
        add_for_any_size([&](const ScheduleRequest& request) {
          return schedule_few_rows(request, left_is_few, most_few_rows);
        });
        return;
      case ProductForm::tiles: add_tiles(choice); return;
    }
  }

private:
  ScheduleRequest request_for(const Specialization& specialization) const {
    return {specialization.function(), target_, index_bits_, block_size_,
            GpuTarget::widest_access_bytes};
  }
  ScheduleRequest general_request() const { return {function_, target_, 64, block_size_, 1}; }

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
    const ProductPart part = find_product_parts(usual_.function())[0];
    const ProductAxes& axes = part.axes;
    const bool is_fixed = is_static({axes.batches, axes.rows, axes.columns});
    const TileConfig small =
        is_fixed ? large : ranked_tiles(size_of(usual_.function(), small_extent), target_).front();

    const bool is_convolution =
        has_flag(function_.nodes[part.products[0]], ProductFlag::convolution);
    if (!axes.rows.is_constant() && axes.batches == 1 && axes.columns.is_constant() &&
        evaluate(axes.rows, [](Symbol) { return 1; }) <= most_few_rows &&
        !(is_convolution && large_.has_window)) {
      // Where even the smallest tiles are too few, more rows are better taken a few at a time.
      const int64_t most_rows = large_.columns / small.columns < target_.multiprocessors / 2
                                    ? 4 * most_few_rows
                                    : most_few_rows;
      variants_.add("few_rows", usual_, schedule_few_rows(request_for(usual_), true, most_rows));
    }
    Specialization aligned = usual_;
    const bool may_align = assume_whole_vectors(aligned);
    const auto area = [](const TileConfig& tile) { return tile.rows * tile.columns; };
    if (may_align || area(large) > area(small))
      add_if_it_fills(may_align ? "aligned" : "large", aligned, large);
    if (!variants_.is_complete() && area(medium) > area(small) && (may_align || medium != large))
      add_if_it_fills("medium", usual_, medium);
    if (!variants_.is_complete())
      variants_.add("usual", usual_, schedule_tiled_product(request_for(usual_), small));
    if (!variants_.is_complete()) {
      variants_.add("general", Specialization(function_),
                    schedule_tiled_product(general_request(),
                                           large_.has_window ? medium : general_tile(ranked)));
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
  Specialization usual_;
  int index_bits_;
  ProductSize large_;
};

}  // namespace

std::vector<TileConfig> candidate_tiles(const Function& function, const GpuTarget& target) {
  const ProductSize size = size_of(usual_case(function).function(), large_extent);
  return form_of(size, target) == ProductForm::tiles ? ranked_tiles(size, target)
                                                     : std::vector<TileConfig>();
}

bool has_one_schedule(const Function& function, const GpuTarget& target) {
  return form_of(size_of(usual_case(function).function(), large_extent), target) ==
         ProductForm::few_rows;
}

std::string add_product_variants(VariantList& variants, const Function& function,
                                 const GpuTarget& target, int block_size, size_t choice) {
  ProductVariants(variants, function, target, block_size).add_all(choice);
  const Node& product = function.nodes[find_product_parts(function)[0].products[0]];
  return has_flag(product, ProductFlag::convolution) ? "convolution" : "matmul";
}

}  // namespace graphc
