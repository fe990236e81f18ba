#include "kernel/tile_ladder.h"

#include <algorithm>
#include <cmath>

namespace graphc {
namespace {

/// What the second and the third tile must gain, at the size at which they gain most.
constexpr double least_gain_of_second = 1.15;
constexpr double least_gain_of_third = 1.4;
/// Fewer leave half of the GPU idle, which the costs make too little of.
constexpr double fewest_blocks = 64;
constexpr double starving_penalty = 1.5;

/// A tile's costs at sizes that double. As logarithms, so that each size counts alike.
struct Costs {
  TileConfig tile;
  std::vector<double> at;
};

/// Takes `small` below place `middle_from`, `large` from `large_from` on, and `middle` between.
struct Choice {
  const Costs *small, *middle, *large;
  size_t middle_from = 0, large_from = 0;

  double cost_at(size_t place) const {
    return (place < middle_from ? small : place < large_from ? middle : large)->at[place];
  }
  double total() const {
    double sum = 0;
    for (size_t place = 0; place < large->at.size(); ++place) sum += cost_at(place);
    return sum;
  }
  double greatest_gain_over(const Choice& other) const {
    double gain = 0;
    for (size_t place = 0; place < large->at.size(); ++place)
      gain = std::max(gain, other.cost_at(place) - cost_at(place));
    return std::exp(gain);
  }
};

/// The large tile keeps the largest size, which stands for all beyond it.
Choice best_choice(const std::vector<Costs>& tiles, const Costs& large, bool has_middle) {
  Choice best{&large, &large, &large};
  double least = best.total();
  const auto consider = [&](const Costs& small, const Costs& middle) {
    for (size_t large_from = 1; large_from < large.at.size(); ++large_from) {
      for (size_t middle_from = has_middle ? 1 : large_from; middle_from <= large_from;
           ++middle_from) {
        const Choice choice{&small, &middle, &large, middle_from, large_from};
        if (const double total = choice.total(); total < least) {
          best = choice;
          least = total;
        }
      }
    }
  };
  for (const Costs& small : tiles) {
    if (!has_middle) consider(small, small);
    for (size_t i = 0; has_middle && i < tiles.size(); ++i) consider(small, tiles[i]);
  }
  return best;
}

}  // namespace

std::vector<Rung> tile_ladder(const ProductSize& smallest, int64_t ProductSize::*unknown,
                              int64_t largest, const TileConfig& large, const GpuTarget& target) {
  std::vector<ProductSize> sizes = {smallest};
  while (sizes.back().*unknown < largest) {
    sizes.push_back(sizes.back());
    sizes.back().*unknown = std::min(largest, 2 * (sizes.back().*unknown));
  }
  const auto costs_of = [&](const TileConfig& tile) {
    Costs costs{tile};
    for (const ProductSize& size : sizes) {
      const double penalty = block_count(size, tile) < fewest_blocks ? starving_penalty : 1;
      costs.at.push_back(std::log(penalty * cost_of_tiles(size, tile, target)));
    }
    return costs;
  };
  // Only a tile that is the best at some size is tried.
  std::vector<Costs> tiles;
  for (const ProductSize& size : sizes) {
    const TileConfig tile = ranked_tiles(size, target).front();
    if (tile != large && std::ranges::count(tiles, tile, &Costs::tile) == 0)
      tiles.push_back(costs_of(tile));
  }
  const Costs large_costs = costs_of(large);
  const Choice one{&large_costs, &large_costs, &large_costs};
  const Choice two = best_choice(tiles, large_costs, false);
  const Choice three = best_choice(tiles, large_costs, true);
  const Choice& chosen = three.greatest_gain_over(two) >= least_gain_of_third  ? three
                         : two.greatest_gain_over(one) >= least_gain_of_second ? two
                                                                               : one;

  // A tile is taken from halfway between two of the sizes, if it has blocks enough there.
  const auto rung = [&](const TileConfig& tile, size_t place) {
    if (place == 0) return Rung{tile, 0};
    ProductSize halfway = sizes[place];
    halfway.*unknown = (sizes[place - 1].*unknown + sizes[place].*unknown) / 2 + 1;
    return Rung{tile,
                (block_count(halfway, tile) < fewest_blocks ? sizes[place] : halfway).*unknown};
  };
  std::vector<Rung> rungs = {rung(large, chosen.large_from)};
  if (chosen.middle_from < chosen.large_from)
    rungs.push_back(rung(chosen.middle->tile, chosen.middle_from));
  if (chosen.middle_from > 0) rungs.push_back({chosen.small->tile, 0});
  return rungs;
}

}  // namespace graphc
