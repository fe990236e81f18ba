#pragma once

#include <array>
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

/// The extents of the result's axes that have this role.
inline Shape extents_of(const Node& product, ProductRole role) {
  Shape extents;
  for (size_t axis = 0; axis < product.shape.size(); ++axis) {
    if (role_of(product, axis) == role) extents.push_back(product.shape[axis]);
  }
  return extents;
}

}  // namespace graphc
