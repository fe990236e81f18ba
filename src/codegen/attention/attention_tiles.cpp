#include "codegen/attention/attention_tiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "codegen/dim_facts.h"
#include "graph/product.h"
#include "kernel/product_cost.h"
#include "support/error.h"

namespace graphc {
namespace {

constexpr int64_t typical_length = 512;
constexpr int64_t typical_batch = 8;

int padded_width(const Dim& width, int least) {
  return std::max(least, static_cast<int>(std::bit_ceil(static_cast<uint64_t>(width.constant()))));
}

/// What the node multiplies its first operand by, if that is all it does and the number is modest.
std::optional<double> positive_factor(const Node& node, const std::vector<Node>& nodes) {
  if (node.prim != Prim::mul && node.prim != Prim::div && node.prim != Prim::fma)
    return std::nullopt;
  const Node& number = nodes[node.operands[1]];
  const Node& offset = nodes[node.operands.back()];
  if (number.prim != Prim::constant || offset.prim != Prim::constant ||
      (node.prim == Prim::fma && offset.real() != 0))
    return std::nullopt;
  const double factor = node.prim == Prim::div ? 1 / number.real() : number.real();
  return factor >= 1e-6 && factor <= 1 ? std::optional(factor) : std::nullopt;
}

bool fits(const AttentionTile& tile, DType dtype, const GpuTarget& target) {
  const int elements =
      (tile.rows() + tile.keys) * tile.query_width + tile.keys * tile.value_width +
      (keeps_probabilities(tile, dtype) ? 0 : tile.rows() * tile.keys * 4 / dtype_size(dtype));
  const int sums = tile.warp_rows * (tile.keys + tile.value_width) / GpuTarget::warp_size;
  const int held = target.has_async_copies()
                       ? 0
                       : tile.keys * tile.query_width * dtype_size(dtype) / 4 / tile.threads();
  return elements * dtype_size(dtype) <= GpuTarget::max_static_shared_bytes &&
         sums + held <= (tile.on_tensor_cores ? 160 : 80);
}

}  // namespace

AttentionNodes::AttentionNodes(const Function& function) {
  for (NodeId id = 0; id < std::ssize(function.nodes); ++id) {
    const Node& node = function.nodes[id];
    if (node.prim == Prim::product)
      (has_flag(node, ProductFlag::scores) ? first_product : attention) = id;
  }
  if (first_product == no_node) throw InputError("an attention's key must also compute its scores");
  scores = function.nodes[attention].operands[0];
  queries = MatrixOperand::left_of(function, first_product);
  keys = MatrixOperand::right_of(function, first_product);
  values = MatrixOperand::right_of(function, attention);
  dtype = function.nodes[values.node].dtype;
  if (const auto number = positive_factor(function.nodes[scores], function.nodes);
      number && is_narrow_float(dtype)) {
    scores = function.nodes[scores].operands[0];
    factor = *number;
  }
  is_partial = has_flag(function.nodes[attention], ProductFlag::partial);
  if (!is_partial) return;
  // The columns for the statistics are padding, which is never fetched.
  values.node = function.nodes[values.node].operands[1];
  values.breadth = function.nodes[values.node].shape[2];
}

std::string to_string(const AttentionTile& tile) {
  return fmt::format("queries={} keys={} warps={}", tile.rows(), tile.keys, tile.warps);
}

std::vector<AttentionTile> ranked_attention_tiles(const Function& function,
                                                  const GpuTarget& target) {
  const AttentionNodes nodes(function);
  const int64_t rows = typical_value(nodes.queries.breadth, typical_length);
  const int64_t keys = typical_value(nodes.keys.breadth, typical_length);
  const int64_t batches = typical_value(nodes.queries.batches, typical_batch);
  const ProductSize size{.dtype = nodes.dtype,
                         .tf32 = has_flag(function.nodes[nodes.attention], ProductFlag::tf32)};

  std::vector<std::pair<double, AttentionTile>> ranked;
  for (const bool tensor_cores : {true, false}) {
    if (!ranked.empty() || (tensor_cores && !uses_tensor_cores(size, target))) continue;
    const int least_rows = tensor_cores ? 16 : 4;
    const int least_keys = tensor_cores || dtype_size(nodes.dtype) == 2 ? 16 : 8;
    for (int warp_rows = tensor_cores ? 32 : 16; warp_rows >= least_rows; warp_rows /= 2) {
      for (int warps = 4; warps >= 1; warps /= 2) {
        for (int tile_keys = 64; tile_keys >= least_keys; tile_keys /= 2) {
          const AttentionTile tile{warp_rows,
                                   warps,
                                   tile_keys,
                                   tensor_cores,
                                   padded_width(nodes.queries.depth, 16),
                                   padded_width(nodes.values.breadth, tensor_cores ? 16 : 32)};
          if (!fits(tile, nodes.dtype, target) || (!tensor_cores && warp_rows > tile_keys) ||
              tile_keys / 2 >= std::max<int64_t>(keys, 16))
            continue;
          // The work for each score, where the sharing within a warp, a block and a tile saves
          // some.
          const int fetched = tile_keys * tile.query_width / tile.threads();
          const double work = 1 + (tensor_cores ? 8.0 : 12.0) / warp_rows + 16.0 / tile.rows() +
                              12.0 / tile_keys + (fetched > 64 ? fetched / 32.0 : 0);
          const int64_t row_tiles = (rows + tile.rows() - 1) / tile.rows();
          const double warps_each = std::max(
              static_cast<double>(batches * row_tiles * warps) / (4.0 * target.multiprocessors),
              1.0);
          const double idling = batches * row_tiles < target.multiprocessors / 2 ? 1.5 : 1;
          ranked.emplace_back(work * warp_rows * warps_each * idling, tile);
        }
      }
    }
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<AttentionTile> tiles;
  tiles.reserve(ranked.size());
  for (const auto& entry : ranked) tiles.push_back(entry.second);
  return tiles;
}

}  // namespace graphc
