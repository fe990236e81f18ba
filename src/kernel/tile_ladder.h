#pragma once

#include <vector>

#include "kernel/product_cost.h"

namespace graphc {

/// A tile, and the value of a product's unknown extent from which on it is taken.
struct Rung {
  TileConfig tile;
  int64_t least = 0;
};

/// The tiles that serve a product from `smallest` up, each at the sizes that suit it. The first is
/// `large`, and the last is taken from 0 on. Each is a variant to compile, so there are at most
/// three, and a tile is left out unless it gains much at some size.
std::vector<Rung> tile_ladder(const ProductSize& smallest, int64_t ProductSize::*unknown,
                              int64_t largest, const TileConfig& large, const GpuTarget& target);

}  // namespace graphc
