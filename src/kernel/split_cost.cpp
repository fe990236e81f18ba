#include "kernel/split_cost.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "graph/product.h"

namespace graphc {
namespace {

constexpr int64_t shortest_piece = 256;
constexpr int64_t most_pieces = 128;
/// Of the whole product's cost. The estimate is rough, and a second launch is certain.
constexpr double greatest_share = 0.7;
/// An optional split must gain more somewhere, as it also costs a kernel to compile.
constexpr double greatest_best_share = 0.55;
constexpr int64_t largest_extent_tried = 32768;

ProductSize in_pieces(ProductSize size, int64_t pieces) {
  size.batches *= pieces;
  size.depth = (size.depth + pieces - 1) / pieces;
  return size;
}

double least_cost(const ProductSize& size, ProductForm form, const GpuTarget& target) {
  return form == ProductForm::tiles
             ? cost_of_tiles(size, ranked_tiles(size, target).front(), target)
             : cost_of_few_rows(size, target);
}

/// The rows go a few at a time, and each such group reads the other operand.
double cost_of_streaming(ProductSize size, const GpuTarget& target) {
  size.batches *= (size.rows + most_few_rows - 1) / most_few_rows;
  return cost_of_few_rows(size, target);
}

/// With a tile of this size for every multiprocessor, a second launch costs more than it gains.
bool has_blocks_enough(const ProductSize& size, ProductForm form, const GpuTarget& target) {
  return form == ProductForm::tiles && fills_gpu(size, {64, 64}, target);
}

/// Tries each number of pieces, with the tile for each size, at sizes that double.
class RangeSearch {
public:
  RangeSearch(ProductSize size, int64_t ProductSize::*unknown, const GpuTarget& target)
      : unknown_(unknown), target_(target) {
    ProductSize large = size;
    large.*unknown = std::max(size.*unknown, largest_extent_tried);
    form_ = form_of(large, target);
    const bool streams_few_rows = form_ == ProductForm::tiles && unknown == &ProductSize::rows &&
                                  size.batches == 1 && !size.has_window;
    for (; form_ != ProductForm::direct; size.*unknown *= 2) {
      if (streams_few_rows && size.rows <= most_streamed_rows(size.columns, target)) {
        trials_.push_back({size, cost_of_streaming(size, target), true});
        continue;
      }
      if (has_blocks_enough(size, form_, target)) break;
      trials_.push_back({size, least_cost(size, form_, target)});
      if (size.*unknown >= largest_extent_tried) break;
    }
  }

  std::optional<SplitRange> run() {
    for (int64_t pieces = 2; pieces <= most_optional_pieces; pieces *= 2) {
      for (size_t typical = 0; typical < trials_.size(); ++typical) {
        if (trials_[typical].size.depth / pieces >= shortest_piece) consider(pieces, typical);
      }
    }
    return best_;
  }

private:
  struct Trial {
    ProductSize size;
    double whole_cost = 0;
    bool is_streamed = false;
  };

  void consider(int64_t pieces, size_t typical) {
    const TileConfig tile = ranked_tiles(in_pieces(trials_[typical].size, pieces), target_).front();
    const auto share_at = [&](size_t at) {
      const ProductSize piece = in_pieces(trials_[at].size, pieces);
      const double cost = trials_[at].is_streamed       ? cost_of_streaming(piece, target_)
                          : form_ == ProductForm::tiles ? cost_of_tiles(piece, tile, target_)
                                                        : cost_of_few_rows(piece, target_);
      return (cost + cost_of_joining(trials_[at].size, pieces, target_)) / trials_[at].whole_cost;
    };
    if (share_at(typical) >= greatest_best_share) return;
    size_t first = typical;
    size_t last = typical;
    while (first > 0 && share_at(first - 1) < greatest_share) --first;
    while (last + 1 < trials_.size() && share_at(last + 1) < greatest_share) ++last;
    double gain = 0;
    for (size_t at = first; at <= last; ++at) gain -= std::log(share_at(at));
    if (gain <= best_gain_) return;

    best_gain_ = gain;
    // Each end lies halfway to the next size that was tried, or where streaming stops.
    SplitRange range{.pieces = pieces, .typical = std::min(extent(typical), largest_extent_tried)};
    if (first > 0) {
      const int64_t before = extent(first - 1);
      range.has_tiles_below = !trials_[first - 1].is_streamed;
      range.least = (!range.has_tiles_below ? before : (before + extent(first)) / 2) + 1;
    }
    if (unknown_ != &ProductSize::depth) range.most = extent(last) + extent(last) / 2;
    best_ = range;
  }

  int64_t extent(size_t at) const { return trials_[at].size.*unknown_; }

  int64_t ProductSize::*unknown_;
  GpuTarget target_;
  ProductForm form_;  ///< That of the pieces, which is the same at all sizes.
  std::vector<Trial> trials_;
  std::optional<SplitRange> best_;
  double best_gain_ = 0;
};

}  // namespace

int64_t split_count(const ProductSize& size, const GpuTarget& target) {
  const ProductForm form = form_of(size, target);
  if (form == ProductForm::direct || has_blocks_enough(size, form, target)) return 1;
  double best = greatest_share * least_cost(size, form, target);
  int64_t chosen = 1;
  for (int64_t pieces = 2; pieces <= most_pieces && size.depth / pieces >= shortest_piece;
       pieces *= 2) {
    const double cost =
        least_cost(in_pieces(size, pieces), form, target) + cost_of_joining(size, pieces, target);
    if (cost < best) {
      best = cost;
      chosen = pieces;
    }
  }
  return chosen;
}

std::optional<SplitRange> split_range(const ProductSize& smallest, int64_t ProductSize::*unknown,
                                      const GpuTarget& target) {
  if (unknown != &ProductSize::depth && smallest.depth < 2 * shortest_piece) return std::nullopt;
  return RangeSearch(smallest, unknown, target).run();
}

}  // namespace graphc
