#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// A key's text taken apart, so that two keys compare whatever the order of their nodes.
/// It works on text because a cached key may come from another graphc.
class KeyOutline {
public:
  explicit KeyOutline(std::string_view text);

  size_t size() const { return primitives_.size(); }
  /// How many primitives are in one key and not in the other.
  size_t primitive_distance(const KeyOutline& other) const;
  /// The same, counting their attributes and types too.
  size_t node_distance(const KeyOutline& other) const;

  /// Such as "constant 1e-05 became 1e-06". Empty only if the texts are equal.
  std::vector<std::string> changes_from(const KeyOutline& before) const;

private:
  struct Node {
    std::string primitive;
    std::string attributes;
    std::string dtype;
    std::string shape;
  };

  std::vector<std::string> attributes_of(const std::string& primitive) const;
  std::vector<std::string> distinct(std::string Node::*field) const;

  std::vector<std::string> lines_;
  std::vector<Node> nodes_;
  std::vector<std::string> primitives_;    ///< Sorted.
  std::vector<std::string> descriptions_;  ///< Sorted. Each node without its wiring.
};

}  // namespace graphc
