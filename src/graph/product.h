#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "graph/node.h"

// The attributes of a `product`.
namespace graphc {

enum class ProductRole : uint8_t { batch, row, column };

/// Bits of Node::bits.
enum class ProductFlag : uint8_t {
  tf32 = 1,         ///< Its float32 operands are first rounded to TF32, ties away from zero.
  convolution = 2,  ///< For reports: a convolution became this product.
  partial = 4,      ///< For reports: it gives pieces of a longer sum, which another launch adds up.
  attention = 8,    ///< See attention.h.
  scores = 16,      ///< An attention's kernel computes it on the way.
};

inline constexpr std::array<std::pair<ProductFlag, std::string_view>, 5> product_flag_names = {
    {{ProductFlag::tf32, "tf32"},
     {ProductFlag::convolution, "convolution"},
     {ProductFlag::partial, "partial"},
     {ProductFlag::attention, "attention"},
     {ProductFlag::scores, "scores"}}};

inline bool has_flag(const Node& product, ProductFlag flag) {
  return (product.bits & static_cast<int64_t>(flag)) != 0;
}

inline ProductRole role_of(const Node& product, size_t axis) {
  return static_cast<ProductRole>(product.ints[axis]);
}

/// Whether the node is a product that decides its kernel's schedule, as all do but scores.
inline bool is_leading_product(const Node& node) {
  return node.prim == Prim::product && !has_flag(node, ProductFlag::scores);
}
inline bool is_attention(const Node& node) {
  return node.prim == Prim::product && has_flag(node, ProductFlag::attention);
}
inline bool gives_pieces(const Node& node) {
  return node.prim == Prim::product && has_flag(node, ProductFlag::partial);
}

/// Whether the node is the second stage of a product whose sums were cut into pieces.
inline bool adds_up_pieces(const Node& node, const std::vector<Node>& nodes) {
  return node.prim == Prim::reduce_sum && gives_pieces(nodes[node.operands[0]]);
}

/// A sum that is split only at some sizes has two products: a `partial` one, which is empty at the
/// other sizes, and the whole one, in whose place a `select` then takes the pieces' total. Both
/// carry this as their `dims`. It guides the code generator, and changes no value.
struct OptionalSplit {
  Dim is_split;  ///< 1 at the sizes at which the sum is split, and otherwise 0.
  int64_t pieces = 1;
  // Of the values of its unknown extent at which this product is the one that is computed: the
  // least, and the one that its smallest tile should suit.
  int64_t least_extent = 1;
  int64_t tile_extent = 1;

  std::vector<Dim> as_dims() const { return {is_split, pieces, least_extent, tile_extent}; }
};

inline constexpr int64_t most_optional_pieces = 32;

inline std::optional<OptionalSplit> optional_split_of(const Node& node) {
  if (node.prim != Prim::product || node.dims.size() != 4) return std::nullopt;
  return OptionalSplit{node.dims[0], node.dims[1].constant(), node.dims[2].constant(),
                       node.dims[3].constant()};
}

/// The extents of the result's axes that have this role.
inline Shape extents_of(const Node& product, ProductRole role) {
  Shape extents;
  for (size_t axis = 0; axis < product.shape.size(); ++axis) {
    if (role_of(product, axis) == role) extents.push_back(product.shape[axis]);
  }
  return extents;
}

}  // namespace graphc
